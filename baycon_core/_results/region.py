"""The box around an answer in which every allowed row meets the target."""

import math
from collections.abc import Hashable
from typing import Any

import numpy as np

from baycon_core._common import Array
from baycon_core._constraints.domain import Domain
from baycon_core._features.space import Wording
from baycon_core._results.answers import as_json
from baycon_core._results.change import value_words
from baycon_core._search.axes import Axis, Runs
from baycon_core._search.box_check import BoxCheck
from baycon_core._search.edge import narrow
from baycon_core._search.leeway import overshot
from baycon_core._search.oracle import Oracle

_JOINT_SHARES = (1, 0.25)
"""All numbers first go on together by a share of their change, so that none takes all the room."""
_MOST_LEVELS_IN_WORDS = 8
_EDGE_VALUES, _EDGE_ROUNDS = 64, 6


class WorkingValues(list[Any]):
    """The working levels of a feature; or for a number, `[low, high]` of the stretch around the answer.

    Attributes
    ----------
    is_range : bool
        Whether it is the two ends of a stretch.
    sampled : bool
        False if every allowed value in the stretch is certain to work. True if only some were tried.
    """

    is_range = sampled = False


class Region(dict[Hashable, Any]):
    """For each changed feature or action: `(low, high)` for a number, or the list of its levels.

    Every allowed row that combines these values meets the target. `str` gives it in words.

    Attributes
    ----------
    proved : bool
        False if only a sample of the rows was tried.
    limits : dict
        For each number that breaks the advice by going further, the last value that works.
    """

    def __init__(self) -> None:
        super().__init__()
        self.proved = True
        self.limits: dict[Hashable, Any] = {}
        self._text = ""

    def __str__(self) -> str:
        return self._text

    @property
    def working_values(self) -> WorkingValues | None:
        """The values of its one feature; None if it has several."""
        if len(self) != 1:
            return None
        (values,) = self.values()
        working = WorkingValues(values)
        working.is_range, working.sampled = isinstance(values, tuple), not self.proved
        return working

    def to_record(self) -> dict[str, Any]:
        """Plain values, ready for `json.dumps`."""
        return {
            "ranges": {as_json(name): list(ends) for name, ends in self.items() if isinstance(ends, tuple)},
            "levels": {
                as_json(name): list(map(as_json, one)) for name, one in self.items() if isinstance(one, list)
            },
            "limits": {as_json(name): value for name, value in self.limits.items()},
            "proved": self.proved,
            "text": self._text,
        }


def find_region(oracle: Oracle, answer: Array) -> Region:
    """Raises `BudgetSpent`."""
    domain = oracle.case.domain
    check = BoxCheck(domain, oracle, answer, by_rules=True)
    axes = [check.axis(i) for i in check.features]
    numbers = [a for a, axis in enumerate(axes) if not domain.space.categorical[axis.feature]]
    box = np.array([[axis.own for axis in axes]] * 2)
    shares = {*_JOINT_SHARES, oracle.setup.leeway} - {0} if len(numbers) > 1 else set()
    for share in sorted(shares, reverse=True):
        furthest = overshot(domain, answer[None], share)[0]
        wider = np.array([box[0], [axis.place_of(furthest[axis.feature]) for axis in axes]])
        if check.failure(axes, wider) is None:
            box = wider
            break
    for end in (1, 0):  # away from the row, and then back towards it
        for a in numbers:
            box[end, a] = _last_that_works(check, axes, box, a, end)
    for a in (a for a in range(len(axes)) if a not in numbers):
        axes[a] = _working_levels(check, domain, axes, box, a)
        box[1, a] = axes[a].last

    region = Region()
    region.proved = check.proved
    for axis, (first, last) in zip(axes, box.T, strict=True):
        feature = domain.space.features[axis.feature]
        if domain.space.categorical[axis.feature]:
            region[feature.name] = list(map(feature.show, axis.values(np.arange(last + 1))))
            continue
        ends = _allowed_ends(domain, answer, axis, axis.ends(first, last), is_alone=len(axes) == 1)
        region[feature.name] = tuple(map(feature.show, np.sort(ends)))
        if last < axis.last and ends[1] == axis.ends(first, last)[1]:
            region.limits[feature.name] = feature.show(ends[1])
    region._text = _in_words(region, domain, answer)
    return region


def _last_that_works(check: BoxCheck, axes: list[Axis], box: Array, a: int, end: int) -> int:
    sign, utmost = (1, axes[a].last) if end else (-1, 0)
    if box[end, a] == utmost:
        return utmost
    beyond = box.copy()
    beyond[:, a] = sorted([box[end, a] + sign, utmost])
    failure = check.failure(axes, beyond, sign * (np.arange(len(axes)) == a))
    return utmost if failure is None else int(failure[a] - sign)


def _working_levels(check: BoxCheck, domain: Domain, axes: list[Axis], box: Array, a: int) -> Runs:
    i, own = axes[a].feature, axes[a].answer
    others = np.setdiff1d(domain.choices[i], [own, domain.x[i]])
    rows = np.tile(check.rows(axes, np.array([[axis.own for axis in axes]])), (len(others), 1))
    rows[:, i] = others
    rows, working = rows[domain.obeys_rules(rows)], [own]
    for code in rows[~check.surely_fail(rows), i]:
        if check.failure([*axes[:a], Runs.of_levels(i, [code]), *axes[a + 1 :]], box) is None:
            working.append(code)
    return Runs.of_levels(i, working)


def _allowed_ends(domain: Domain, answer: Array, axis: Axis, ends: list[float], is_alone: bool) -> Array:
    """A single number's range ends at a value that the rules allow, and no range ends at a special code."""
    rows = np.tile(answer, (2, 1))
    rows[:, axis.feature] = ends

    def is_allowed(tried: Array) -> Array:
        return domain.permits(tried) if is_alone else domain.in_bounds(tried)

    if is_allowed(rows).all():
        return np.array(ends)
    features = np.full(2, axis.feature)
    inner = narrow(
        domain.snap, np.tile(answer, (2, 1)), features, np.array(ends), is_allowed, _EDGE_VALUES, _EDGE_ROUNDS
    )
    return np.where(is_allowed(rows), ends, inner)


def _in_words(region: Region, domain: Domain, answer: Array) -> str:
    space = domain.space
    works = "works" if region.proved else "worked at all sampled values"
    wordings = {name: space.parts._wording.get(name, Wording()) for name in region}
    names = {name: wording.name or f"`{name}`" for name, wording in wordings.items()}
    if len(region) == 1:
        ((name, values),) = region.items()
        if isinstance(values, list):
            own = space.features[space.names.index(name)].show(answer[space.names.index(name)])
            others = [level for level in values if level != own]
            return f"also works: {_listed(others)}" if others else ""
        if values[0] == values[1]:
            return "going further breaks it" if region.limits else "no allowed value beside it works"
        breaks = f", but going past {value_words(region.limits[name])} breaks it" if region.limits else ""
        return f"{works} {_span(values)}{breaks}"
    if not region.limits and math.prod(len(set(values)) for values in region.values()) == 1:
        return ""
    spans = [
        f"{names[name]} {_span(values)} {wordings[name].unit or ''}".rstrip()
        for name, values in region.items()
    ]
    text = f"{works} with {' and '.join(spans)}, in any combination"
    if domain.stated_rules:
        text += " that the rules allow"
    past = [f"{value_words(value)} with {names[name]}" for name, value in region.limits.items()]
    return f"{text}; going past {' or '.join(past)} can break it" if past else text


def _span(values: Any) -> str:
    if isinstance(values, list):
        return f"at {_listed(values, ' or ')}"
    low, high = map(value_words, values)
    return f"at {low}" if low == high else f"from {low} to {high}"


def _listed(levels: list[Any], joint: str = ", ") -> str:
    n_more = len(levels) - _MOST_LEVELS_IN_WORDS
    return joint.join(map(repr, levels[:_MOST_LEVELS_IN_WORDS])) + f" and {n_more} more" * (n_more > 0)
