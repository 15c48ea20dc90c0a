"""The widgets for a format's options, made from what the format declares."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

import streamlit as st

from vvad.formats.write_options import Option
from vvad.methods.registry import title_of


def ask_options(options: Sequence[Option], methods: list[str]) -> dict[str, Any]:
    """Show a widget for each option, and return fields of `WriteOptions`. `methods` are those that can score."""
    answers: dict[str, Any] = {}
    for _, row in groupby(options, lambda option: option.kind == "seconds"):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            for option in row:
                answers[option.name] = _ask(option, answers, methods)
    return answers


def _ask(option: Option, earlier: dict[str, Any], methods: list[str]) -> Any:
    title, explanation = option.title, f"{option.help[0].upper()}{option.help[1:]}."
    match option.kind:
        case "switch":
            return st.toggle(title, help=explanation)
        case "choice":
            choices = option.choices
            return st.segmented_control(
                title,
                choices,
                default=choices[0],
                required=True,
                format_func=str.capitalize,
                help=explanation,
            )
        case "size":
            sides = zip(("Width", "Height"), option.usual(earlier), strict=True)
            return [st.number_input(side, 16, 2048, pixels) for side, pixels in sides]
        case "method":
            return st.selectbox(title, methods, None, title_of, placeholder="None", help=explanation)
        case "seconds":
            off = bool(option.not_with and earlier[option.not_with])
            seconds = st.number_input(
                title, 0.0, 600.0, None, 0.1, placeholder="Not set", help=explanation, disabled=off
            )
            return None if off or not seconds else round(seconds, 3)
