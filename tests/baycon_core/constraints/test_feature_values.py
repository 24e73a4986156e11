"""The values that a feature holds: in a given row, in the training data, and between its steps."""

import numpy as np
import pandas as pd
import pytest

from baycon_core import Constraints
from baycon_core._constraints.checked import CheckedConstraints
from baycon_core._constraints.domain import Domain
from baycon_core._features.distributions import training_distributions


def checked(data, **stated):
    return CheckedConstraints(Constraints(**stated), data, [], None)


def as_the_model_gets_it(data, wanted, **stated):
    """The nearest allowed value to the wanted one, in a table of one column."""
    constraints = checked(data, **stated)
    space, x = constraints.space.read_row(np.asarray(data)[0])
    snapped = Domain(constraints, space, x).snap(np.array([[wanted]]))
    return np.asarray(space.model_input(snapped))[0, 0]


@pytest.mark.parametrize("form", [pd.DataFrame, np.asarray])
@pytest.mark.parametrize(
    ("values", "wanted", "kept", "free"),
    [
        (np.arange(10), 3.14159, 3, 3.14159),
        (np.arange(10) / 10, 0.314159, 0.3, 0.314159),
        (np.array([0, 10] * 10), 7.5, 10, 7.5),
        (np.array([0, 7, 10**12]), 2.7, 3, 2.7),
        (np.array([4, 4]), 3.5, 4, 4),
    ],
    ids=["whole", "tenths", "two values", "wide", "constant"],
)
def test_a_change_is_finer_than_the_training_values_only_on_request(form, values, wanted, kept, free):
    data = form(values[:, None])
    assert as_the_model_gets_it(data, wanted) == pytest.approx(kept)
    assert as_the_model_gets_it(data, wanted, keep_precision=False) == pytest.approx(free)


@pytest.mark.parametrize("form", [pd.DataFrame, np.asarray])
def test_a_float32_stays_one_without_its_precision(form):
    data = form(np.arange(10, dtype="float32")[:, None])
    assert as_the_model_gets_it(data, 2.5, keep_precision=False).dtype == "float32"


def test_a_row_with_whole_numbers_beside_fractions_keeps_a_long_level_exact():
    table = pd.DataFrame({"branch": [2**60 + 1, 2**60 + 2], "rate": [0.5, 1.5]})
    space = CheckedConstraints(Constraints(), table, ["branch"], None).space
    space, x = space.read_row(table[1:])
    assert space.decode(x[None]).branch.tolist() == [2**60 + 2]


def distributions(table, **stated):
    space = checked(table, **stated).space
    return training_distributions(space, space.encode(table))


def test_a_distribution_has_the_shares_of_levels_and_the_quantities_in_order():
    table = pd.DataFrame({"home": ["own"] + ["rent"] * 4, "months": [7, -9, np.nan, 2, 5]})
    actions = {"wait": {"effects": {"months": 1}, "up_to": 24}}
    found = distributions(table, special={"months": [-9]}, actions=actions)
    assert found["home"] == {"own": 0.2, "rent": 0.8}
    assert found["months"].tolist() == [2, 5, 7]
    assert found["wait"][[0, -1]].tolist() == [0, 24]


def test_a_long_column_is_thinned_evenly_from_end_to_end():
    found = distributions(pd.DataFrame({"pay": np.arange(999)[::-1]}))
    assert found["pay"].tolist() == list(range(0, 999, 2))
