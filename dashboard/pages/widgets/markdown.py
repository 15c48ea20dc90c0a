"""Users' text in Streamlit's labels and messages, which are Markdown."""

import re


def escape_markdown(text: str) -> str:
    """Return text that shows as it is, with no link, picture, formula or emoji made of it."""
    # Addresses and short codes are found after escapes are read, so a word joiner breaks them up.
    return re.sub(
        r"[!-/:-@\[-`{-~]",
        r"\\\g<0>",
        re.sub(r"(?<=[:@])(?=\S)|(?<=www)(?=\.)|(?<=[-<=>])(?=[-<=>])", "\u2060", text),
    )
