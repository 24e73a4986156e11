"""What nobody can be advised to change about themselves. Only the columns' names show it."""

from __future__ import annotations

import re

import pandas as pd

from xaibench.config.constraints import RecourseSpec

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_TRAIT = re.compile(
    r"\b(sex|gender|ethnic\w*|religion|nationality|citizenship|native country|foreign worker"
    r"|birth (year|date|place)|(year|date|place|country) of birth"
    r"|marital|marriage|married|personal status|disability)\b"
    r"|^(\w+ )?race$|^race (white|black|asian|other|amer)|^(relationship|male|female|foreign)$"
)
_AGE = re.compile(r"((applicant|borrower|client|customer|patient|person) )?age( (in )?(years|yrs))?")


def with_personal_limits(spec: RecourseSpec, X: pd.DataFrame) -> tuple[RecourseSpec, list[str]]:
    """The constraints with traits protected and age only rising, unless they name those; and why."""
    if not spec.infer or spec.only is not None:
        return spec, []
    words = {name: " ".join(_WORD.findall(name)).lower() for name in X if not spec.mentions(name)}
    traits = [name for name, text in words.items() if _TRAIT.search(text)]
    ages = [name for name, text in words.items() if _AGE.fullmatch(text) and X[name].dtype.kind in "iuf"]
    sentences = [f"`{name}` is an age, so advice never lowers it." for name in ages]
    sentences += [f"`{name}` is a personal trait, so it is protected." for name in traits]
    update = {"protected": [*spec.protected, *traits], "increase_only": [*spec.increase_only, *ages]}
    return spec.model_copy(update=update), sentences
