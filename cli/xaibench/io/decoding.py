"""Bytes to text."""

from charset_normalizer import from_bytes

from xaibench.errors import BadInput

_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]


def decode(data: bytes, encoding: str | None, source: str) -> tuple[str, str]:
    """The text, and the encoding that it was read in."""
    if encoding is not None:
        try:
            return data.decode(encoding).removeprefix("\ufeff"), encoding
        except (LookupError, UnicodeError) as error:
            raise BadInput(f"{source} cannot be read as {encoding}: {error}") from None
    matches = from_bytes(data, cp_isolation=_ENCODINGS, threshold=10, preemptive_behaviour=False)
    # Valid UTF-8 is UTF-8, also where its rare characters look less likely than another reading's.
    match = min(matches, key=lambda one: one.encoding != "utf_8", default=None)
    if match is None or "\0" in str(match):
        raise BadInput(f"{source} is not text in UTF-8, UTF-16 or Windows-1252. Name its encoding.")
    return str(match).removeprefix("\ufeff"), match.encoding
