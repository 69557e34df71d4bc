"""How much input is taken. Ten years of minute bars are 5.3 million rows and about 400 MB."""

from qoverfit.errors import InputError

MAX_ROWS = 30_000_000
MAX_BYTES = 4_000_000_000
#: JSON and workbooks take several times their size in memory.
MAX_DOCUMENT_BYTES = 1_000_000_000


def check_rows(rows: int) -> None:
    if rows > MAX_ROWS:
        raise InputError(
            f"There are more rows than the limit of {MAX_ROWS:,}. "
            "Use a shorter span or coarser bars."
        )


def check_bytes(size: int, *, document: bool = False) -> None:
    limit = MAX_DOCUMENT_BYTES if document else MAX_BYTES
    if size > limit:
        raise InputError(
            f"Unpacked, the file is larger than the limit of {limit / 1e9:g} GB. "
            + ("Save it as CSV or Parquet." if document else "Use a shorter span or coarser bars.")
        )
