"""Times as people and programs write them."""

import re
from fractions import Fraction
from unicodedata import normalize

_NUMBER = r"(?:\d{1,12}(?:[.,]\d{0,24})?|[.,]\d{1,24})"
_TIME = re.compile(rf"(?:(?:(\d{{1,4}}):)?(\d{{1,5}}):)?([-+]?{_NUMBER}(?:e[-+]?\d{{1,2}})?) ?s?", re.ASCII)


def parse_seconds(text: str) -> Fraction | None:
    """Read `62.5`, `62,5`, `1:02.5` or `00:01:02,500` as exact seconds. A text that is no time gives None."""
    match = _TIME.fullmatch(normalize("NFKC", text).strip().lower().replace("−", "-"))
    if not match:
        return None
    hours, minutes, seconds = match[1], match[2], Fraction(match[3].replace(",", "."))
    if (minutes and not 0 <= seconds < 60) or (hours and int(minutes) >= 60):
        return None
    return seconds + 3600 * int(hours or 0) + 60 * int(minutes or 0) if minutes else seconds


def milliseconds(seconds: float) -> int:
    """Return the time in whole milliseconds, to the nearest."""
    return round(seconds * 1000)


def clock_time(seconds: float, decimal_mark: str) -> str:
    """Write the time as subtitles do, such as 00:01:02.500."""
    minutes, rest = divmod(milliseconds(seconds), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{rest // 1000:02}{decimal_mark}{rest % 1000:03}"
