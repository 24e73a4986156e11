"""The scope of a proof, in words: which rows it is about."""

from typing import Any

import numpy as np

from baycon_core._assumptions.assumption import Assumption
from baycon_core._constraints.domain import Domain
from baycon_core._features.kinds import Numeric
from baycon_core._proofs.outcome import Outcome
from baycon_core._results.change import value_words
from baycon_core._search.case import Case
from baycon_core._search.setup import Setup

_MAX_LISTED = 12


def scope(setup: Setup, case: Case, outcome: Outcome) -> str:
    domain = case.domain
    free = [_where(domain, i) for i in domain.free[:_MAX_LISTED].tolist()]
    if (n_more := len(domain.free) - len(free)) > 0:
        free.append(
            f"{n_more} more, each within its constraints and its training range or levels, at its "
            "column's precision"
        )
    clauses = [
        f"Allowed rows change {_how_many(domain)} these features: {'; '.join(free)}"
        if free
        else "No feature may change"
    ]
    if texts := [getattr(rule, "text", "a function") for rule in domain.stated_rules]:
        clauses.append(f"they meet the rules ({'; '.join(texts)})")
    if domain.formulas:
        clauses.append(f"they recompute {', '.join(f'`{formula.column}`' for formula in domain.formulas)}")
    if setup.outlier_filter is not None:
        clauses.append("they are no outliers")
    if setup.must_hold:
        clauses.append(f"the target must hold under {further_models(setup)}")
    if setup.leeway:
        clauses.append(
            f"they must still work when each changed number goes on by up to {setup.leeway:g} of its change"
        )
    if outcome.skipped_ties:
        clauses.append("a row that lies on the target's edge to within rounding counts as missing it")
    sentences = [", and ".join(clauses) + "."]
    if rested_on := [one.claim for one in setup.assumptions if _bears_on(one, domain)]:
        sentences.append(f"This assumes that {'; '.join(rested_on)}.")
    if outcome.method:
        sentences.append(f"Shown by {outcome.method}.")
    return " ".join(sentences)


def _bears_on(assumption: Assumption, domain: Domain) -> bool:
    """It does not if the user has frozen all its columns anyway."""
    parts = domain.space.parts
    is_frozen = domain.constraints.limits.immutable & ~parts.derived
    return assumption.freezes or not is_frozen[[parts.index(column) for column in assumption.columns]].all()


def _how_many(domain: Domain) -> str:
    return f"at most {domain.max_changed} of" if domain.max_changed < len(domain.free) else "any of"


def _where(domain: Domain, i: int) -> str:
    feature: Any = domain.space.features[i]
    if i in domain.choices:
        n = int((domain.choices[i] != domain.x[i]).sum())
        return f"`{feature.name}` to {n} other value{'s' * (n != 1)}"
    assert isinstance(feature, Numeric)
    low, high = (value_words(feature.show(np.float64(end))) for end in (domain.low[i], domain.high[i]))
    step = domain.values.steps.size[i]
    return f"`{feature.name}` from {low} to {high} in steps of {step:g}"


def further_models(setup: Setup) -> str:
    """The models that must hold, in words."""
    n_further = len(setup.must_hold)
    return f"{n_further} further model{'s' * (n_further > 1)}"
