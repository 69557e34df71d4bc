"""Results as documents, and documents as a PDF, a web page or terminal text.

Importing this package loads neither matplotlib nor typst.
"""

from qoverfit.report.files import check_destination, write

__all__ = ["check_destination", "write"]
