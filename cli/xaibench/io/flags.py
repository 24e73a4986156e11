"""Values as they are typed in flags."""

import csv
from collections.abc import Iterable

from xaibench.errors import BadInput


def listed(text: str) -> list[str]:
    return next(csv.reader([text], skipinitialspace=True), [])


def assignments(flag: str, form: str, given: Iterable[str]) -> dict[str, str]:
    """COLUMN=VALUE pairs. The first = divides them, as a level such as >=7 may hold another."""
    pairs = {}
    for text in given:
        column, equals, value = text.partition("=")
        if not equals or column.strip() in pairs:
            raise BadInput(f"{flag} needs {form}, once a column; got {text!r}.")
        pairs[column.strip()] = value.strip()
    return pairs


def parse_range(text: str) -> tuple[float | None, float | None]:
    """`LO..HI`, `LO..` or `..HI`."""
    try:
        low, high = (float(end) if end.strip() else None for end in text.split(".."))
    except ValueError:
        raise BadInput(
            f"A range is written LO..HI, LO.. or ..HI, with decimal points; got {text!r}."
        ) from None
    return low, high
