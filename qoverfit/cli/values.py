"""Parameter values as they are typed on the command line."""

import re
from collections.abc import Iterable
from decimal import Decimal

from qoverfit.errors import InputError

_NUMBER = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d{1,3})?)\s*([a-z%]*)", re.IGNORECASE)
_WORDS = {"none": None, "true": True, "false": False}
_LONGEST_RANGE = 1_000_000


def parse_grid(specs: Iterable[str]) -> dict[str, list[object]]:
    """Read `name=1,2,3` and `name=start:stop:step`, whose stop is included."""
    grid: dict[str, list[object]] = {}
    for spec in specs:
        name, equals, text = spec.partition("=")
        if not equals:
            raise InputError(f"{spec!r} is not NAME=VALUE, such as drop=0.05 or hold=24h.")
        values = grid.setdefault(name.strip(), [])
        for item in filter(None, map(str.strip, text.split(","))):
            values += _parse_range(item) if ":" in item else [_parse_value(item)]
    return grid


def parse_settings(specs: Iterable[str]) -> dict[str, object]:
    """Read `name=value`, with one value for each name."""
    grid = parse_grid(specs)
    for name, values in grid.items():
        if len(values) != 1:
            raise InputError(f"{name} needs one value, not {len(values)}. `analyze` takes a grid.")
    return {name: values[0] for name, values in grid.items()}


def _parse_value(text: str) -> object:
    match = _NUMBER.fullmatch(text)
    if not match:
        return _WORDS.get(text.lower(), text)
    if match[2] == "%":
        return float(Decimal(match[1]) / 100)
    if match[2]:
        return text
    return int(text) if text.lstrip("+-").isdigit() else float(text)


def _parse_range(text: str) -> list[object]:
    pieces = text.split(":")
    parts = [match for piece in pieces if (match := _NUMBER.fullmatch(piece.strip()))]
    if len(parts) != len(pieces) or len(parts) > 3 or len({part[2] for part in parts}) > 1:
        raise InputError(f"{text!r} is not START:STOP:STEP in one unit, such as 12h:48h:12h.")
    start, stop, step, *_ = *(Decimal(part[1]) for part in parts), Decimal(1)
    if step <= 0 or stop < start or (len(parts) == 2 and (stop - start) % 1):
        raise InputError(f"The range {text!r} must rise, by a step above zero: START:STOP:STEP.")
    count = int((stop - start) / step) + 1
    if count > _LONGEST_RANGE:
        raise InputError(f"The range {text!r} has {count:,} values. Use a larger step.")
    return [_parse_value(f"{start + step * at:f}{parts[0][2]}") for at in range(count)]
