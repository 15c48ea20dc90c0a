"""The values of the command's options, from the text that people type."""

import argparse
import re
from collections.abc import Callable
from contextlib import suppress

from vvad.methods.registry import is_import_path


def origin(text: str) -> str:
    """Parse a web address without a path, and spell it as a browser does: in lower case, with no default port."""
    if not re.fullmatch(r"https?://([\w.-]+|\[[\da-f:]+\])(:\d{1,5})?/?", text, re.IGNORECASE | re.ASCII):
        raise argparse.ArgumentTypeError("must be like https://labels.example.org, with no path")
    return re.sub(r"^(https.*):443$|^(http:.*):80$", r"\1\2", text.rstrip("/").lower())


def method(text: str) -> str:
    """Return a method's name in lower case, or `module:Class` as it was typed."""
    return text if is_import_path(text) else text.lower()


def face(text: str) -> str:
    """Parse a face such as "Face 2" into its number, and people such as "Person 2+Person 7" into "person2+person7".

    The other words are "off-screen", "whole-frame" and "skip".
    """
    word = text.strip().lower().replace(" ", "-").removeprefix("face").strip("-")
    word = re.sub(r"-?(\+|person)[_-]?", r"\1", word)
    number = r"[1-9]\d{0,8}"
    if not re.fullmatch(rf"{number}|person{number}(\+person{number})*|off-screen|whole-frame|skip", word):
        raise argparse.ArgumentTypeError(
            "it must be a person such as person2, a face's number, off-screen or whole-frame"
        )
    return word


def tier(text: str) -> tuple[str, str]:
    """Parse NAME or NAME=FACE into the name and the face, which may be empty.

    A tier's own name may hold an equals sign.
    """
    name, equals, whose = text.rpartition("=")
    with suppress(argparse.ArgumentTypeError):
        if equals:
            return name, face(whose)
    return text, ""


def word_and_label(text: str) -> tuple[str, str]:
    """Parse WORD=LABEL into the word and the label's usual spelling."""
    from vvad.formats.parsing.words import MEANINGS, known_meaning

    word, _, label = text.rpartition("=")
    if not word or not (meaning := known_meaning(label)):
        raise argparse.ArgumentTypeError(f"must be WORD=LABEL, with one of {', '.join(MEANINGS)}")
    return word, meaning


def seconds(text: str) -> float:
    """Parse a time such as 900 or 15:00 into seconds."""
    from vvad.formats.parsing.times import parse_seconds

    if (time := parse_seconds(text)) is None or abs(time) > 1e7:
        raise argparse.ArgumentTypeError("must be a time such as 900 or 15:00")
    return float(time)


def positive(text: str) -> float:
    """Parse a number above 0 and under 10000, with a decimal point or comma."""
    if not re.fullmatch(r"\d{0,4}([.,]\d+)?", text, re.ASCII) or not float(f"0{text}".replace(",", ".")):
        raise argparse.ArgumentTypeError("must be a number above 0 and under 10000")
    return float(text.replace(",", "."))


def size(text: str) -> tuple[int, int]:
    """Parse a size such as 195x315 into its width and height in pixels."""
    sides = re.fullmatch(r"(\d{2,4}) ?[xX×] ?(\d{2,4})", text, re.ASCII)
    if not sides or not all(16 <= int(side) <= 2048 for side in sides.groups()):
        raise argparse.ArgumentTypeError("must be like 195x315, with sides from 16 to 2048")
    return int(sides[1]), int(sides[2])


def whole(least: int, most: int) -> Callable[[str], int]:
    """Return a parser of the whole numbers from `least` to `most`."""

    def parse(text: str) -> int:
        if not re.fullmatch(r"\d{1,10}", text, re.ASCII) or not least <= int(text) <= most:
            raise argparse.ArgumentTypeError(f"must be a whole number from {least} to {most}")
        return int(text)

    return parse


def sizes(text: str) -> list[int]:
    """Parse a list of positive whole numbers, with commas, semicolons or spaces between them."""
    return list(map(whole(1, 10**6), re.split(r"[,; ]+", text.strip(",; "))))


def collar(text: str) -> float:
    """Parse a number of seconds under 10, with a decimal point or comma."""
    if not re.fullmatch(r"\d?([.,]\d+)?", text, re.ASCII) or not text:
        raise argparse.ArgumentTypeError("must be a number of seconds under 10, such as 0.2")
    return float(text.replace(",", "."))
