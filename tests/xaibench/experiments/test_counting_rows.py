"""A wrapped tool pays for each distinct row once, as an explainer does."""

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier

from xaibench.methods import counting
from xaibench.methods.counting import OverBudget, RowCounter

NUMBERS = pd.DataFrame({"a": [-1.0, -2.0, np.nan, 4.0], "b": [1, 1, 1, 1]})
MIXED = NUMBERS.assign(b=pd.Categorical(["x", "x", None, "x"]))


def counter_of(max_rows):
    counter = RowCounter(DummyClassifier().fit(NUMBERS, [0, 1, 0, 1]), NUMBERS.columns)
    counter.start(max_rows, np.inf)
    return counter


@pytest.mark.parametrize("rows", [NUMBERS, MIXED, NUMBERS.to_numpy(), NUMBERS.to_numpy().tolist()])
def test_the_class_and_the_probability_of_a_row_cost_one_row(rows):
    counter = counter_of(4)
    counter.model.predict_proba(rows[:3])
    assert len(counter.model.predict(rows)) == 4
    assert len(counter.model.predict(rows)) == 4
    assert counter.rows == 4
    assert counter.asked().a.equals(NUMBERS.a)


def test_repeats_within_a_call_leave_the_budget_to_new_rows():
    counter = counter_of(2)
    with pytest.raises(OverBudget):
        counter.model.predict(NUMBERS.iloc[[0, 0, 0, 3, 1]])
    assert counter.asked().a.tolist() == [-1, 4]


def test_each_search_pays_for_its_own_rows():
    counter = counter_of(4)
    counter.model.predict(NUMBERS)
    counter.start(4, np.inf)
    counter.model.predict(NUMBERS[:1])
    assert counter.rows == 1


def test_rows_beyond_those_that_are_remembered_all_count(monkeypatch):
    monkeypatch.setattr(counting, "_MAX_KEPT_ROWS", 2)
    counter = counter_of(None)
    counter.model.predict(NUMBERS)
    counter.model.predict(NUMBERS)
    assert counter.rows == 8
