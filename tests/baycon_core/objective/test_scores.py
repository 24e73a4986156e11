"""The paper's formulas on hand-worked values, and the outlier filters against scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import LocalOutlierFactor

from baycon_core import BayCon, Constraints, Judge, PaperBayCon, Target
from baycon_core._objective.neighbours import LevelsFirstSearch, ProductSearch
from baycon_core._objective.scores import s_y_regression
from samples import REFUSED, LoanModel, loan_margin, loans

TABLE = pd.DataFrame({"a": [0, 10, 4], "b": [1.5, 3.5, 2.0], "c": ["x", "y", "x"], "d": [7, 7, 7]})
ROW = {"a": 4, "b": 2.0, "c": "x", "d": 7}


def test_hand_worked_scores():
    judge = Judge(lambda rows: rows.a + 0.5, TABLE)
    proposals = pd.DataFrame([ROW | {"a": 9, "c": "y"}, ROW | {"a": 6, "b": 3.5}])
    scores = judge.score(ROW, Target.between(8.5, 20), proposals)
    assert scores.s_x.tolist() == pytest.approx([1 - (0.5 + 1) / 4, 1 - (0.2 + 0.75) / 4])
    assert scores.s_f.tolist() == [0.5, 0.5]
    assert scores.s_y.tolist() == pytest.approx([1, 0.5])
    assert scores.score.tolist() == pytest.approx([0.3125, 0.190625])
    assert scores.valid.tolist() == [True, False]


def test_regression_s_y_is_inclusive_and_clipped():
    outputs = np.array([10, 20, 5, 0, -3, 25, 10 - 1e-15 * 4])
    scores = s_y_regression(outputs, 0, 10, 20)
    assert scores[:-1] == pytest.approx([1, 1, 0.5, 0, 0, 0.75], abs=1e-9)
    assert scores[-1] < 1


def test_the_judge_rejects_what_breaks_a_constraint_or_the_table():
    judge = Judge(LoanModel(), loans(), constraints=Constraints(immutable=["age"], rules=["debt >= 5"]))
    changes = [{}, {}, {"age": 41}, {"debt": 1.0}, {"housing": "tent"}, {"income": 80.5}, {"income": 900}]
    proposals = pd.DataFrame([REFUSED | {"income": 80} | own for own in [*changes, {"income": 51}]])
    scores = judge.score(REFUSED, Target.label("good"), proposals)
    assert scores.index[scores.valid].tolist() == [0]
    assert len(scores) == len(proposals) - 1


def unit_free(rows, train):
    numbers = ["income", "debt", "age"]
    scaled = rows[numbers] / (train[numbers].max() - train[numbers].min())
    return np.column_stack([scaled, *((rows.housing == level) / 2**0.5 for level in set(train.housing))])


@pytest.mark.parametrize("n_rows", [300, 3000])
def test_the_unit_free_filter_equals_scikit_learns(n_rows):
    train = loans(n_rows).assign(debt=np.random.default_rng(1).exponential(8, n_rows))
    rows = loans(200, seed=2).assign(debt=np.linspace(0, 120, 200))
    problem = BayCon(loan_margin, train)._setup
    reference = LocalOutlierFactor(novelty=True).fit(unit_free(train, train))
    factors = problem.outlier_filter.factors(problem.space, problem.space.encode(rows))
    np.testing.assert_allclose(factors, -reference.score_samples(unit_free(rows, train)), rtol=1e-3)


def test_the_papers_filter_keeps_what_scikit_learn_keeps():
    train = loans().drop(columns="housing").query("income > 1.5 * debt + 20").to_numpy()

    def found(plausibility):
        explainer = PaperBayCon(
            lambda r: r[:, 1], train, plausibility=plausibility, random_state=0, max_iterations=3, width=0.3
        )
        return explainer.explain([30, 2, 40], Target.at_least(15)).counterfactuals.to_numpy()

    inliers = LocalOutlierFactor(novelty=True).fit(train).predict(found(None)) == 1
    assert 0 < inliers.sum() < len(inliers)
    np.testing.assert_array_equal(found("default"), found(None)[inliers])


def test_outliers_do_not_depend_on_units():
    train, rows = loans(), loans(100, seed=3).assign(debt=np.linspace(0, 100, 100))
    marks = [
        Judge(loan_margin, train.assign(debt=train.debt * unit)).outliers(
            REFUSED | {"debt": 20.5 * unit}, rows.assign(debt=rows.debt * unit)
        )
        for unit in (1, 1000)
    ]
    assert 0 < marks[0].sum() < 100
    assert marks[0].equals(marks[1])


def test_an_unusual_row_still_gets_answers():
    result = BayCon(LoanModel(), loans(), random_state=0).explain(
        REFUSED | {"age": 150}, Target.label("good")
    )
    assert result.describe() == "raise `income` from 50 to 51"


@pytest.mark.parametrize("n_numbers", [0, 3])
def test_looking_at_levels_first_finds_the_same_neighbours(n_numbers):
    rng = np.random.default_rng(0)
    numbers, levels = 0.6 * rng.normal(size=(900, n_numbers)), rng.geometric(0.5, (900, 4)).astype(float)
    axes = [np.arange(1.0, 5)] * 4  # higher levels are rare
    quick, plain = (kind(numbers[:600], levels[:600], axes) for kind in (LevelsFirstSearch, ProductSearch))
    found, expected = (
        np.sort(search.nearest(numbers[600:], levels[600:], 20)[0]) for search in (quick, plain)
    )
    np.testing.assert_allclose(found, expected, atol=1e-5)
