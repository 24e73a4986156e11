"""Bytes to text."""

from __future__ import annotations

from charset_normalizer import from_bytes

from xaibench.errors import BadInput

_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]


def decode(data: bytes, encoding: str | None, source: str) -> str:
    if encoding is not None:
        try:
            return data.decode(encoding).removeprefix("\ufeff")
        except (LookupError, UnicodeError) as error:
            raise BadInput(f"{source} cannot be read as {encoding}: {error}") from None
    matches = from_bytes(data, cp_isolation=_ENCODINGS, threshold=10, preemptive_behaviour=False)
    # Valid UTF-8 is never an accident, however odd its characters look.
    best = next((match for match in matches if "utf_8" in match.could_be_from_charset), matches.best())
    if best is None or "\0" in str(best):
        raise BadInput(f"{source} is not text in UTF-8, UTF-16 or Windows-1252. Name its encoding.")
    return str(best).removeprefix("\ufeff")
