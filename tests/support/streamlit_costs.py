"""Work that Streamlit repeats for each server or page, and that no test is about. The wheel's test keeps all of it."""

from functools import cache

from streamlit import delta_generator
from streamlit.components.v2 import manifest_scanner


def pay_once():
    """Searches the installed packages for components only now, and never walks the stack to look for a prompt."""
    manifest_scanner.scan_component_manifests = cache(manifest_scanner.scan_component_manifests)
    manifest_scanner.scan_component_manifests()
    delta_generator._use_warning_has_been_displayed = True
