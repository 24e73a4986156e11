"""What nobody can be advised to change about themselves: a personal trait, or the group in an audit."""

import math
import re
from collections.abc import Iterator, Sequence

import pandas as pd

from xaibench.config.constraints import RecourseSpec

_Part = tuple[pd.DataFrame, RecourseSpec]
_FREEDOMS = ("only", "increase_only", "decrease_only", "ranges", "allowed", "steps", "max_change")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_TRAIT = re.compile(
    r"\b(sex|gender|ethnic\w*|religion|nationality|citizenship|native country|foreign worker"
    r"|birth (year|date|place)|(year|date|place|country) of birth"
    r"|marital|marriage|married|personal status|disability)\b"
    r"|^(\w+ )?race$|^race (white|black|asian|other|amer)|^(relationship|male|female|foreign)$"
    r"|^((applicant|borrower|client|customer|patient|person) )?age( (in )?(years|yrs)| group| band)?$"
)


def protecting(
    spec: RecourseSpec, columns: Sequence[str], groups: Sequence[str]
) -> tuple[RecourseSpec, list[str]]:
    """The constraints with these protected too, and a sentence on each column."""
    following = [name for name in groups if spec.follows(name)]
    compared = [name for name in groups if name in columns and name not in (*spec.protected, *following)]
    traits = [name for name in _personal_traits(spec, columns) if name not in compared]
    sentences = [
        *(f"`{name}` is protected, since a change of group is no recourse." for name in compared),
        *(f"`{name}` stays within its group, since a change of group is no recourse." for name in following),
        *(f"`{name}` is a personal trait, so it is protected." for name in traits),
    ]
    spec = spec.without(compared, _FREEDOMS)
    return spec.model_copy(update={"protected": [*spec.protected, *compared, *traits]}), sentences


def within_groups(spec: RecourseSpec, rows: pd.DataFrame, starts: dict[str, list[float]]) -> list[_Part]:
    """The rows in parts, each with rules that keep it in its groups. These begin at `starts`.

    It is for columns that follow others or an action, and so cannot be protected.
    """
    parts = [(rows, spec)]
    for name, edges in starts.items():
        parts = [band for part, limits in parts for band in _bands(limits, part, name, edges)]
    return parts or [(rows, spec)]


def _bands(spec: RecourseSpec, rows: pd.DataFrame, name: str, starts: list[float]) -> Iterator[_Part]:
    bands = pd.cut(rows[name], [-math.inf, *starts, math.inf], right=False)
    for band, members in rows.groupby(bands, observed=True, dropna=False):
        rules = list(spec.rules)
        if pd.notna(band):  # else the value is missing, and stays so
            own = members[name].iloc[0]
            rules += [f"`{name}` >= {start!r}" for start in starts if start <= own][-1:]
            rules += [f"`{name}` < {start!r}" for start in starts if start > own][:1]
        yield members, spec.model_copy(update={"rules": rules})


def _personal_traits(spec: RecourseSpec, columns: Sequence[str]) -> list[str]:
    """Of the columns that the constraints say nothing about. Only their names show it."""
    if not spec.infer or spec.only is not None:
        return []
    in_words = {name: " ".join(_WORD.findall(name)).lower() for name in columns if not spec.mentions(name)}
    return [name for name, words in in_words.items() if _TRAIT.search(words)]
