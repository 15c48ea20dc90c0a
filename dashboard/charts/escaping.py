"""Users' text in Plotly's titles and legends, which take some HTML."""

from html import escape


def escape_html(text: str) -> str:
    """Return text that Plotly draws as it is. It reads no entity for a quote, so those stay."""
    return escape(text, quote=False)
