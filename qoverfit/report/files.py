"""Put a report on disk whole, or not at all."""

from __future__ import annotations

import os
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from qoverfit.errors import InputError

if TYPE_CHECKING:
    from qoverfit.report.layout import Layout
    from qoverfit.report.model import Document

_SUFFIXES = (".pdf", ".html", ".htm")


def check_destination(path: str | os.PathLike[str]) -> Path:
    """Refuse a report's path if its format is unknown or it cannot be written. Leaves no trace."""
    if Path(path).suffix.lower() not in _SUFFIXES:
        raise InputError(f"Cannot tell the format of {str(path)!r}. End its name in .pdf or .html.")
    return check_writable(path)


def check_writable(path: str | os.PathLike[str]) -> Path:
    """The file that writing to `path` would replace, once it is known that this can be done."""
    with _refusing(path):
        target = Path(path).expanduser().resolve()
        if target.exists():
            target.open("r+b").close()
        folder = next(parent for parent in target.parents if parent.exists())
        tempfile.TemporaryFile(dir=folder).close()
    return target


def write(document: Document, *paths: str | os.PathLike[str]) -> None:
    """Write `document` to each path, as PDF or HTML by its suffix. Each chart is drawn once."""
    from qoverfit.report.layout import lay_out

    for path in paths:
        check_destination(path)
    layout = lay_out(document)
    for path in paths:
        write_layout(layout, path)


def write_layout(layout: Layout, path: str | os.PathLike[str]) -> None:
    from qoverfit.report import render

    is_pdf = Path(path).suffix.lower() == ".pdf"
    replace_file(path, render.pdf(layout) if is_pdf else render.html(layout).encode())


def replace_file(path: str | os.PathLike[str], content: bytes) -> None:
    """Write beside `path`, then rename, so that a failure leaves an earlier file as it was."""
    target = check_writable(path)
    draft = target.with_name(f".qoverfit-{secrets.token_hex(6)}.tmp")
    with _refusing(path):
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("xb") as file:
                if target.exists():  # a private report stays private
                    draft.chmod(target.stat().st_mode)
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


@contextmanager
def _refusing(path: str | os.PathLike[str]) -> Iterator[None]:
    try:
        yield
    except (OSError, RuntimeError) as error:  # pathlib's RuntimeError: an unknown ~user, a loop
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot write {str(path)!r}: {reason}. Choose another path.") from error
