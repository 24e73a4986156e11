"""An audit's answers and proofs, made again without trusting the search.

Each answer is given to a `Judge`, which asks the model itself and reads nothing of it.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from baycon_core import Exact, Explanation, InputError, Judge, ModelAdapter, Target, adapt_model
from xaibench.workflows.project import Fold

ROWS_FOR_A_PROOF = 20_000
_SAME_BOUND = 2e-6
"""Twice the tolerance of the integer program."""


def rebuilt_answers(
    fold: Fold, lines: pd.DataFrame, target: Target
) -> Iterator[tuple[int, Explanation | str]]:
    """For each line, its answer as the judge explains it, or else what is wrong with it."""
    judge = Judge(fold.explained.model, fold.explained.background, **fold.settings)
    outlier_rule = fold.explainer.plausibility
    for row, line in lines.iterrows():
        before = fold.rows.loc[[row]]
        try:
            explanation = judge.explain(before, target, _proposal(fold, before, line))
        except InputError as error:
            yield row, f"its answer cannot be read: {error}"
            continue
        if explanation.status != "found":
            yield row, f"its answer fails. {explanation.reason.removesuffix('.')}"
        elif outlier_rule and judge.outliers(before, explanation.counterfactuals, outlier_rule)[0]:
            yield row, "its answer is an outlier"
        elif (
            line.get("proof") == "optimal"
            and abs(line.lower_bound - explanation.scores.cost[0]) > _SAME_BOUND
        ):
            yield row, "its answer is not the one that was proved"
        else:
            yield row, explanation


def _proposal(fold: Fold, before: pd.DataFrame, line: pd.Series) -> pd.DataFrame:
    """The row with the line's new values, and a column for the amount of each action."""
    proposal = before.astype(object).assign(**dict.fromkeys(fold.settings["constraints"].actions, 0))
    for key, value in line.filter(regex="^(new|then):").dropna().items():
        name = key.partition(":")[2]
        if members := list(fold.explainer.one_hot.get(name, ())):
            proposal[members] = [int(member == value) for member in members]
        else:
            proposal[name] = None if value == "(none)" else value
    return proposal.infer_objects()


class _Opaque:
    """A model of which nothing can be read, so that a proof has to ask it about every cheaper row."""

    def __init__(self, model: ModelAdapter) -> None:
        self.predict = model.predict
        if model.classes is not None:
            self.classes_ = model.classes
        if model.score_kind == "probability":
            self.predict_proba = model.scores


def proofs_checked(fold: Fold, lines: pd.DataFrame, target: Target) -> Iterator[tuple[int, bool, str | None]]:
    """For each line with a proof: its row, whether asking has proved it again, and any fault."""
    X = fold.explained.background
    further = [_Opaque(adapt_model(one, X)) for one in fold.settings["must_hold"]]
    settings: dict[str, Any] = fold.settings | {
        "must_hold": further,
        "plausibility": fold.explainer.plausibility,
    }
    exact = Exact(_Opaque(fold.explained.model), X, **settings, openings=False, max_results=1, random_state=0)
    results = exact.explain_stream(fold.rows.loc[lines.index], target, max_model_rows=ROWS_FOR_A_PROOF)
    for row, result in zip(lines.index, results, strict=True):
        explanation = result.explanation
        if explanation is None or explanation.proof is None:
            yield row, False, None
            continue
        claimed = np.inf if lines.status[row] == "infeasible" else float(lines.lower_bound[row])
        cheaper = explanation.scores.cost.min() < claimed - _SAME_BOUND
        fault = f"its proof is wrong, since this works: {explanation.describe()}" if cheaper else None
        yield row, explanation.proof.lower_bound >= claimed - _SAME_BOUND, fault
