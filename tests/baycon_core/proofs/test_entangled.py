"""`Exact` and `Judge` against brute force, where actions, derived columns and bins meet."""

import os

import numpy as np
import pytest

from baycon_core import Exact, Judge, Target
from entangled_problems import KINDS, EntangledProblem

QUICK_SEEDS = 3
SEEDS = 3 * int(os.environ.get("PROOF_SEEDS", 2))
"""Times each kind of model, and 8 questions."""
FLOAT32_NOISE = 2e-5
"""In a cost, from a float32 near 100 whose range is about 1."""


def check(problem, n_questions):
    settings = problem.settings
    explainer = Exact(problem.model, problem.X, openings=False, tree_search=False, max_results=1, **settings)
    judge = Judge(problem.model, problem.X, constraints=settings["constraints"], cost=settings["cost"])
    kinds = []
    for _ in range(n_questions):
        row, wanted = problem.question()
        least = problem.every_way(row, wanted).cost.to_numpy().min(initial=np.inf)
        # With two model rows no row can be asked about, so reading does it all.
        result = explainer.explain(row, Target.label(wanted), max_model_rows=2)
        case = problem.seed, row.iloc[0].tolist(), result.reason
        kinds.append(result.proof.kind)
        assert result.proof.lower_bound <= least + FLOAT32_NOISE, case
        if result.proof.kind != "bound":
            assert result.proof.lower_bound == pytest.approx(least, abs=FLOAT32_NOISE), case
        for answer in (result.counterfactuals, result.counterfactuals.join(result.amounts)) * len(
            result.scores
        ):
            score = judge.score(row, Target.label(wanted), answer).iloc[0]
            assert score.valid, case
            assert least - FLOAT32_NOISE <= score.cost <= result.scores.cost[0] + 1e-9, case
    return kinds


@pytest.mark.parametrize(
    "seed",
    [pytest.param(seed, marks=[] if seed < QUICK_SEEDS else pytest.mark.long) for seed in range(SEEDS)],
)
def test_proofs_agree_with_brute_force(seed):
    kinds = [proved for kind in KINDS for proved in check(EntangledProblem(seed, kind), 8)]
    assert kinds.count("bound") <= 0.15 * len(kinds)


@pytest.mark.parametrize(("seed", "kind"), [(116, "lightgbm"), (39, "binned tree")])
def test_a_solution_that_is_not_whole_and_a_tie_in_two_columns(seed, kind):
    assert "bound" not in check(EntangledProblem(seed, kind), 8)
