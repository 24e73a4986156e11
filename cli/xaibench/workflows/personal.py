"""What nobody can be advised to change about themselves. Only the columns' names show it."""

from __future__ import annotations

import re
from collections.abc import Iterable

from xaibench.config.constraints import RecourseSpec

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_TRAIT = re.compile(
    r"\b(sex|gender|ethnic\w*|religion|nationality|citizenship|native country|foreign worker"
    r"|birth (year|date|place)|(year|date|place|country) of birth"
    r"|marital|marriage|married|personal status|disability)\b"
    r"|^(\w+ )?race$|^race (white|black|asian|other|amer)|^(relationship|male|female|foreign)$"
    r"|^((applicant|borrower|client|customer|patient|person) )?age( (in )?(years|yrs)| group| band)?$"
)


def personal_traits(spec: RecourseSpec, columns: Iterable[str]) -> list[str]:
    """The columns to protect, of those that the constraints say nothing about."""
    if not spec.infer or spec.only is not None:
        return []
    in_words = {name: " ".join(_WORD.findall(name)).lower() for name in columns if not spec.mentions(name)}
    return [name for name, words in in_words.items() if _TRAIT.search(words)]
