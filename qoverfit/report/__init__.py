"""Results as documents, and documents as a PDF, a web page or terminal text.

Importing this package loads neither matplotlib nor typst.
"""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from qoverfit.report.files import check_destination, write, write_layout

if TYPE_CHECKING:
    from qoverfit.study.study import Study

__all__ = ["check_destination", "write", "write_report"]


def write_report(study: Study, path: str | os.PathLike[str]) -> None:
    """Write the study as a .pdf or .html file. A second file reuses the first one's charts."""
    from qoverfit.report.study import layout_of

    check_destination(path)
    write_layout(layout_of(study), path)
