"""The one exception that qoverfit raises for a user's mistake."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """The data, rule or option given cannot be used; the message names the cause and a way out."""


def unknown(kind: str, name: object, known: Iterable[str]) -> InputError:
    """The refusal of a name that is not among `known`, with the nearest one suggested."""
    names = list(known)
    nearest = get_close_matches(str(name), names, n=1)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    return InputError(f"Unknown {kind} {name!r}.{hint} Choose from: {', '.join(names) or 'none'}.")
