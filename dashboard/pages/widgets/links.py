"""The ways from a page to another, to a picture, and to a file that the user names."""

import os
from pathlib import Path
from typing import Any
from urllib.parse import urlencode, urljoin

import streamlit as st

from dashboard.pages.widgets.markdown import escape_markdown


def go_to(page: str, **query: Any) -> None:
    """Switch to the page of this name, with `query` in its address."""
    st.switch_page(
        st.session_state["pages"][page], query_params={name: str(value) for name, value in query.items()}
    )


def next_step(text: str, page: str, button: str, *, or_import: bool = False) -> None:
    """Say on an empty page what to do, with a button that leads to `page`, and if asked one for importing."""
    with st.container(border=True):
        st.write(text)
        buttons = st.container(horizontal=True)
        if buttons.button(button, type="primary"):
            go_to(page)
        if or_import and buttons.button("Import labels"):
            go_to("library", **{"import": "labels"})


def thumbnail_address(video: int, **query: int) -> str:
    """Return the address of a video's thumbnail. It is whole, since Streamlit takes any other for a file's path."""
    return urljoin(st.context.url or "", f"/api/videos/{video}/thumbnail?{urlencode(query)}")


def typed_path(text: str) -> Path | None:
    """Return the absolute path that the user typed. If nothing is there, say so on the page and return None."""
    # A file manager's "copy path" adds quotes.
    path = Path(os.path.expanduser(text.strip().strip("\"'")))  # noqa: PTH111 - Path's own raises for an unknown user.
    if os.path.exists(path):  # noqa: PTH110 - Likewise for a name that is too long.
        return path.absolute()
    st.error(escape_markdown(f"{text.strip()}: no such file or folder"))
    return None
