"""Names that look the same are the same."""

import unicodedata
from typing import Any


def composed(value: Any) -> Any:
    """Text in one Unicode form, also inside lists and mappings. A Mac may write é as e and an accent."""
    if isinstance(value, dict):
        return {composed(key): composed(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(map(composed, value))
    return unicodedata.normalize("NFC", value) if isinstance(value, str) else value
