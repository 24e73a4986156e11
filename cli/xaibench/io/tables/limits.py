"""How large a table may be. Each reader checks before it spends the memory."""

from pathlib import Path

from xaibench.errors import BadInput

MAX_BYTES = 1_000_000_000
MAX_CELLS = 100_000_000
MAX_COLUMNS = 10_000


def check_bytes(size: int, path: Path) -> None:
    if size > MAX_BYTES:
        raise BadInput(f"{path} holds more than the limit of {MAX_BYTES:,} bytes.")


def check_shape(n_rows: int, n_columns: int, path: Path) -> None:
    """`n_rows` is without the header."""
    if n_columns > MAX_COLUMNS or n_rows * n_columns > MAX_CELLS:
        raise BadInput(f"{path} is past the limit of {MAX_COLUMNS:,} columns or {MAX_CELLS:,} cells.")
