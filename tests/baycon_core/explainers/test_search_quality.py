"""Each method against brute force, hand-worked optima or a reference implementation."""

import itertools

import numpy as np
import pandas as pd
import pytest
from deap import tools
from scipy import integrate, stats
from sklearn.ensemble import RandomForestClassifier

from baycon_core import MOC, BayCon, Constraints, Exhaustive, Judge, PaperBayCon, Search, Target
from baycon_core._search.case import Case
from baycon_core.explainers._moc.selection import (
    _FourObjectives,
    _Individual,
    crowding_distances,
    front_numbers,
    non_dominated,
)
from baycon_core.explainers._paper.sampler import Sampler
from baycon_core.explainers._paper.surrogate import expected_improvement
from samples import REFUSED, LoanModel, bundled, loan_margin, loans


def small_problem(seed):
    """Five features of six values each, so that every row can be scored."""
    rng = np.random.default_rng(seed)
    grid = np.array(list(itertools.product(range(6), repeat=5)))
    train = grid[rng.choice(len(grid), 400)]
    labels = train @ rng.normal(size=5) + train[:, 0] * train[:, 1] / 3
    model = RandomForestClassifier(15, random_state=0).fit(train, labels > np.quantile(labels, 0.8))
    row = train[np.argsort(labels)[100]]
    scores = (1 - np.abs(grid - row).mean(axis=1) / 5) * (grid == row).mean(axis=1)
    return model, train, row, scores[model.predict(grid)].max()


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("kind", [BayCon, Exhaustive])
def test_the_brute_force_optimum_is_reached(kind, seed):
    model, train, row, best = small_problem(seed)
    result = kind(model, train, plausibility=None, random_state=seed).explain(row, Target.label(True))
    assert result.scores.score[0] == pytest.approx(best)
    assert result.stats.optimal == (kind is Exhaustive)


@pytest.mark.parametrize("kind", [PaperBayCon, MOC])
def test_the_papers_methods_come_near_the_optimum(kind):
    ratios = []
    for seed in range(3):
        model, train, row, best = small_problem(seed)
        result = kind(model, train, plausibility=None, random_state=0).explain(row, Target.label(True))
        ratios.append((1 - result.scores.score[0]) / (1 - best))
    assert np.mean(ratios) < 1.1


def test_baycon_shrinks_to_the_hand_worked_edge():
    # The margin is -11.5, so income must rise by 12; that is 12/89 of its range, and debt needs 11.6/50.
    result = BayCon(LoanModel(), loans(), random_state=0).explain(REFUSED, Target.label("good"))
    assert result.describe() == "raise `income` from 50 to 62"
    assert len(result.counterfactuals) >= 100


def test_baycon_finds_a_conjunction_from_labels_alone():
    data = np.random.default_rng(0).integers(0, 100, (2000, 12))
    explainer = BayCon(lambda rows: (rows[:, :3] > 60).all(axis=1), data, plausibility=None, random_state=0)
    best = explainer.explain([10] * 12, Target.label(True)).counterfactuals.iloc[0]
    assert best.tolist() == pytest.approx([61] * 3 + [10] * 9, abs=2)


def test_baycon_steers_around_outliers():
    rng = np.random.default_rng(0)
    line = rng.uniform(0, 1, 500)
    data = np.column_stack([line, line + rng.normal(0, 0.02, 500), rng.normal(0, 1, (500, 3)) * 0]).round(3)

    def model(rows):
        return rows[:, 0]

    row, target = data[np.abs(line - 0.2).argmin()], Target.at_least(0.8)
    free, steered = (
        BayCon(model, data, plausibility=p, random_state=0).explain(row, target) for p in (None, "lof")
    )
    judge = Judge(model, data)
    assert free.scores.n_changed[0] == 1
    assert judge.outliers(row, free.counterfactuals[:1]).all()
    assert steered.scores.n_changed[0] == 2
    assert not judge.outliers(row, steered.counterfactuals).any()
    frozen = BayCon(model, data, constraints=Constraints(immutable=[1])).explain(row, target)
    assert "outliers" in frozen.reason


def test_exhaustive_says_how_far_it_got():
    explainer = Exhaustive(loan_margin, loans())
    result = explainer.explain(REFUSED, Target.at_least(500), max_model_rows=1000)
    assert (result.stats.complete_changes, result.stats.optimal) == (1, False)
    assert "up to 1 changed" in result.reason


def test_explain_many_is_the_same_with_any_number_of_workers():
    X, y = bundled("diabetes")
    explainer = BayCon(RandomForestClassifier(10, random_state=0).fit(X, y), X, random_state=3)
    alone = [explainer.explain(X.iloc[i], Target.other_class()) for i in range(5)]
    for one, other in zip(alone, explainer.explain_many(X[:5], Target.other_class(), n_jobs=2), strict=True):
        pd.testing.assert_frame_equal(one.counterfactuals, other.counterfactuals)


def test_expected_improvement_equals_its_integral():
    integral, _ = integrate.quad(lambda f: (f - 0.61) * stats.norm.pdf(f, 0.5, 0.2), 0.61, 5)
    gains = expected_improvement(np.array([0.5, 0.7, 0.3]), np.array([0.2, 0, 0]), 0.6, 0.01)
    assert gains == pytest.approx([integral, 0.09, 0])


def test_the_papers_surrogate_ranks_the_promising_candidates_first():
    data, rng = np.random.default_rng(0).uniform(0, 1, (200, 4)).round(3), np.random.default_rng(1)
    explainer = PaperBayCon(lambda rows: rows[:, 0], data, plausibility=None)
    search = Search(Case.of(explainer._setup, [0.1] * 4, Target.at_least(0.99)))
    sampler = Sampler(search.domain, 0.3, 1, rng)
    search.ask(sampler.random(60, 4))
    candidates = search.unseen(sampler.random(400, 4))
    order = explainer.rank(search, candidates, rng)
    positions = search.ask(candidates[order])
    scores = search.score()[positions]
    assert scores[:20].mean() > 3 * scores.mean() > 3 * scores[-20:].mean()


@pytest.mark.parametrize("operators", ["r_package", "benchmark_2020"])
def test_moc_stays_sparse_on_a_wide_table(operators):
    data = np.random.default_rng(0).uniform(0, 1, (200, 80)).round(3)
    explainer = MOC(lambda rows: rows.mean(axis=1) + rows[:, 0], data, operators=operators, n_generations=40)
    found = explainer.with_seed(0).explain([0.3] * 80, Target.at_least(1.1))
    assert found.scores.n_changed.median() <= 8


def test_the_papers_sampler_halves_the_chance_with_each_change_and_keeps_to_the_grid():
    data = np.random.default_rng(0).uniform(0, 1, (50, 6)).round(6)
    data[:2] = [[0], [1]]
    search = Search(Case.of(PaperBayCon(lambda r: r[:, 0], data)._setup, data[5], Target.at_least(2)))
    rows = Sampler(search.domain, 0.3, 1, np.random.default_rng(0)).random(20_000, 6)
    counts = np.bincount((rows != data[5]).sum(axis=1))
    assert counts[1:4] / counts[2:5] == pytest.approx([2, 2, 2], rel=0.1)
    moved = rows[rows != data[5]] * 100
    np.testing.assert_allclose(moved, moved.round(), atol=1e-9)


def test_non_dominated_equals_deaps_first_front():
    values = np.random.default_rng(0).integers(0, 6, (80, 4)).astype(float)
    individuals = [_Individual(i, _FourObjectives(tuple(row))) for i, row in enumerate(values.tolist())]
    front = tools.sortNondominated(individuals, 80, first_front_only=True)[0]
    assert np.flatnonzero(non_dominated(values)).tolist() == sorted(one.member for one in front)
    for number, members in enumerate(tools.sortNondominated(individuals, 80)):
        assert set(front_numbers(values)[[one.member for one in members]]) == {number}


def test_crowding_by_hand_and_with_a_constant_objective():
    places = np.array([0, 0.5, 0.52, 0.54, 1])  # the third is hemmed in, and the ends have no neighbour
    rows = np.column_stack([places, 1 - places])
    levels = np.zeros(2, bool)
    assert crowding_distances(rows, rows, levels).tolist() == [9, 6, 2, 4, 9]
    with np.errstate(invalid="ignore"):  # the inner three get 0 / 0, and the ranks 3, 4 and 5 for it
        with_constant = crowding_distances(np.column_stack([np.zeros(5), rows]), rows, levels)
    assert with_constant.tolist() == [6, 6, 5, 7, 6]
