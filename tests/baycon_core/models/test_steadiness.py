"""Models that answer at random, or by the other rows of a batch, told from those that only round."""

import itertools
import warnings

import numpy as np
import pandas as pd
import pytest

from baycon_core import BayCon, InputError, InputWarning
from baycon_core._models.steadiness import draws_lots

ROWS = np.arange(8.0)[:, None]
TABLE = pd.DataFrame({"amount": np.arange(200)})


def off_in_a_smaller_batch(rows_off, by, scale=1):
    """The first column, but for some rows when fewer than all eight are asked about."""

    def ask(rows):
        is_off = np.isin(rows[:, 0], rows_off) & (len(rows) < 8)
        return scale * (rows[:, 0] + by * is_off)

    return ask


@pytest.mark.parametrize("later_call", [3, 5, 7])
def test_a_model_that_strays_only_now_and_then_draws_lots(later_call):
    calls = itertools.count()

    def ask(rows):
        return rows[:, 0] + (next(calls) in (1, later_call)) * (rows[:, 0] == 2)

    assert draws_lots(ask, ROWS)


@pytest.mark.parametrize("scale", [1e-6, 1, -1, 1e6])
def test_rounding_is_measured_against_the_largest_output(scale):
    assert not draws_lots(off_in_a_smaller_batch([0, 1, 2], 3e-4, scale), ROWS)
    with pytest.raises(InputError, match="depends on the other rows"):
        draws_lots(off_in_a_smaller_batch([0, 1, 2], -2e-3, scale), ROWS)


def test_a_model_that_always_gives_zero_is_steady():
    assert not draws_lots(lambda rows: np.zeros(len(rows)), ROWS)


def test_one_row_may_change_with_the_batch_but_not_two():
    assert not draws_lots(off_in_a_smaller_batch([2], 1), ROWS)
    with pytest.raises(InputError, match="depends on the other rows"):
        draws_lots(off_in_a_smaller_batch([2, 6], 1), ROWS)


@pytest.mark.parametrize("other_value", [9, np.nan])
def test_copies_of_a_row_count_as_one_row(other_value):
    rows = np.column_stack([[0, 1, 2, 2, 2, 5, 6, 7], np.full(8, other_value)])
    assert not draws_lots(off_in_a_smaller_batch([2], 1), rows)


@pytest.mark.parametrize(
    "ask",
    [
        lambda rows: rows[:, 0] - rows.mean(),
        lambda rows: np.where(rows[:, 0] > rows.mean(), "high", "low").astype(object),
        lambda rows: np.column_stack([rows[:, 0], rows[:, 0] - rows.mean()]),
    ],
    ids=["number", "label", "one score of two"],
)
def test_the_use_of_a_mean_shows_although_both_halves_of_the_table_have_the_same(ask):
    with pytest.raises(InputError, match="depends on the other rows"):
        draws_lots(ask, np.tile(ROWS, (2, 1)))


def test_labels_of_mixed_types_are_steady():
    assert not draws_lots(lambda rows: np.array([1, "many"], object)[(rows[:, 0] > 3).astype(int)], ROWS)


def test_a_model_is_never_asked_about_no_rows():
    assert not draws_lots(lambda rows: rows[:, 0] + 0 * rows.max(), ROWS[:1])


class Steady:
    classes_ = np.array([0, 1])

    def __init__(self):
        self.lots = np.random.default_rng(0)

    def predict_proba(self, rows):
        return np.column_stack([1 - rows.amount / 200, rows.amount / 200])

    def predict(self, rows):
        return (rows.amount > 100).astype(int)


class RandomClass(Steady):
    def predict(self, rows):
        return self.lots.integers(2, size=len(rows))


class RandomScores(Steady):
    def predict_proba(self, rows):
        return self.lots.dirichlet([1, 1], len(rows))


class RandomInTheLastRows(Steady):
    def predict_proba(self, rows):
        return super().predict_proba(rows - (rows > 150) * self.lots.uniform(0, 20, rows.shape))


@pytest.mark.parametrize("kind", [RandomClass, RandomScores, RandomInTheLastRows])
def test_an_explainer_warns_of_chance_in_the_model_or_in_one_that_must_hold(kind):
    with pytest.warns(InputWarning, match="asked twice"):
        BayCon(kind(), TABLE, plausibility=None)
    with pytest.warns(InputWarning, match="asked twice"):
        BayCon(Steady(), TABLE, plausibility=None, must_hold=[Steady(), kind()])


def test_an_explainer_does_not_warn_of_a_steady_model():
    with warnings.catch_warnings(action="error", category=InputWarning):
        BayCon(Steady(), TABLE, plausibility=None)
