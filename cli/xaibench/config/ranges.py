"""Ranges as they are typed in flags."""

from xaibench.errors import BadInput


def parse_range(text: str) -> tuple[float | None, float | None]:
    """`LO..HI`, `LO..` or `..HI`."""
    try:
        low, high = (float(end) if end.strip() else None for end in text.split(".."))
    except ValueError:
        raise BadInput(
            f"A range is written LO..HI, LO.. or ..HI, with decimal points; got {text!r}."
        ) from None
    return low, high
