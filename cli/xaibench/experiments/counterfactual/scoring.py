"""From a search's answers to its record. The model predicts every row again, so no method grades itself."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from baycon_core import Explanation, ModelAdapter
from xaibench.experiments.counterfactual.answers import Answers
from xaibench.experiments.counterfactual.trained_model import PlannedSearch, ResolvedCase, TrainedModel
from xaibench.registry.metrics import Metric, measure_answers

TESTED_SCORES = ("s_x", "s_y", "s_f", "s_x_program")
SCORED_PER_RUN = 1000
SHOWN_PER_RUN = 10
OUTLIER_SAMPLE = 100
PAPER_LEAST_S_Y = 0.1
"""The authors' program counts any regression candidate above this as a counterfactual."""
_CLAIMS_ABOUT_THE_COST = ("proof", "lower_bound", "optimal")


def about_the_case(planned: PlannedSearch, trained: TrainedModel, case: ResolvedCase) -> dict[str, Any]:
    about = {"prediction": case.prediction, "goal": str(case.target)}
    about |= {"tuned": trained.tuned, "model_score": trained.score}
    if planned.row < 0:
        about["row"] = case.number
        about["declined_share"] = len(trained.declined(planned.target)) / len(trained.tested)
    return about


def score_answers(
    planned: PlannedSearch,
    trained: TrainedModel,
    case: ResolvedCase,
    answers: Answers,
    metrics: Mapping[str, Metric],
    future: Sequence[ModelAdapter],
) -> dict[str, Any]:
    row, target, proposals = case.row, case.target, answers.rows
    judge = trained.judge(planned.conditions)
    scores = judge.score(row, target, proposals)
    is_lasting = planned.method.track == "lasting"
    if is_lasting:  # its cost and its survival must be those of one and the same row
        later_answers = _in_its_order(scores, answers)[1:]
        scores = scores.drop(later_answers)
    scores["s_x_program"] = trained.closeness_by_the_program(row, proposals.iloc[scores.index])
    # A proof under another cost, or under the retrained models too, is about another question.
    void = _CLAIMS_ABOUT_THE_COST if is_lasting or not planned.knows_the_cost else ()
    result = {name: value for name, value in answers.spent.items() if name not in void}
    result["answers_file"] = f"{planned.answers_id}.parquet"
    result |= _counted(scores, answers)

    valid = scores.index[scores.valid]
    if not len(valid):
        return result
    result |= {
        f"best_{name}": scores[name].iloc[0].item() for name in ("s_x", "s_f", "score", "n_changed", "cost")
    }
    result["merit"] = (
        result["best_score"] if planned.conditions.cost is None else 1 / (1 + result["best_cost"])
    )
    best = proposals.iloc[valid[:OUTLIER_SAMPLE]]
    are_outliers = judge.outliers(row, best)
    result["best_is_outlier"] = int(are_outliers.iloc[0])
    result["outlier_share"] = float(are_outliers.mean())
    result["outlier_share_raw"] = float(judge.outliers(row, best, "lof_raw").mean())
    result["counterfactuals"] = _shown(judge.explain(row, target, best.iloc[:SHOWN_PER_RUN]))
    if metrics:
        measured = (
            proposals.iloc[_in_its_order(scores, answers)][row.columns]
            .astype(row.dtypes)
            .reset_index(drop=True)
        )
        reference = trained.reference(planned.conditions, future)
        result["metrics"], faults = measure_answers(metrics, row, measured, target, reference)
        if faults:
            result["reason"] = " ".join(faults)
    return result


def _in_its_order(scores: pd.DataFrame, answers: Answers) -> list[int]:
    """The positions of the valid answers. The judge has them by rising cost."""
    valid = list(scores.index[scores.valid])
    return valid if answers.is_cheapest_first else sorted(valid)


def _counted(scores: pd.DataFrame, answers: Answers) -> dict[str, Any]:
    valid = scores[scores.valid]
    rejected = scores[~scores.valid & (scores.index < answers.n_claimed)]
    result = {
        "status": "found" if len(valid) else "not_found",
        "n_counterfactuals": len(valid),
        "n_near_misses": int(((scores.s_y > 0) & ~scores.valid).sum()),
        "n_rejected": len(rejected),
        "why_rejected": "; ".join(sorted(set(rejected.fault))) or None,
        "n_feature_sets": int(valid.features.iloc[:OUTLIER_SAMPLE].nunique()),
        "n_feature_sets_all": int(valid.features.nunique()),
        "n_counted_by_paper": len(valid),
        "n_feature_sets_by_paper": int(valid.features.nunique()),
        "strict": _top(valid),
    }
    if answers.counts_near_misses:
        lenient = scores[scores.s_y > PAPER_LEAST_S_Y].sort_values("score", ascending=False, kind="stable")
        result |= {"n_counted_by_paper": len(lenient), "paper": _top(lenient)}
        result["n_feature_sets_by_paper"] = int(lenient.features.nunique())
    return result


def _top(scores: pd.DataFrame) -> dict[str, list[float]]:
    """The best rows' scores. They are rounded, so that float noise does not break ties in the rank tests."""
    scores = scores.sort_values("score", ascending=False, kind="stable")
    return {name: scores[name].iloc[:SCORED_PER_RUN].round(8).tolist() for name in TESTED_SCORES}


def _shown(explanation: Explanation) -> list[dict[str, Any]]:
    keys = ("s_x", "s_y", "s_f", "score", "n_changed", "prediction", "cost", "changes")
    return [{key: answer[key] for key in keys} for answer in explanation.to_record()["counterfactuals"]]
