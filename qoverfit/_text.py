"""Keep users' text from acting on a terminal."""

import re

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """`text` with control characters, other than tabs and line breaks, made visible."""
    return _CONTROLS.sub("\N{REPLACEMENT CHARACTER}", text)
