"""Finding the value at which a model's answer changes."""

import numpy as np
import pytest

from baycon_core._search.edge import narrow


def test_each_row_gets_its_own_edge_in_its_own_feature_and_direction():
    rows = np.array([[1000.0, 5], [5, -1000], [38, 5]])

    def works(tried):
        return (tried[:, 0] >= 38) | (tried[:, 1] <= -613)

    edges = narrow(np.rint, rows, np.array([0, 1, 0]), np.array([0, 0, 37]), works, 5, 30)
    assert edges.tolist() == [38, -613, 38]


@pytest.mark.parametrize(("outside", "inside"), [(13, 47), (17, 43)])
def test_only_allowed_values_strictly_between_the_two_ends_are_tried(outside, inside):
    asked = []

    def works(tried):
        asked.extend(tried[:, 0])
        return np.zeros(len(tried), bool)

    def to_tens(rows):
        return rows.round(-1)

    edges = narrow(to_tens, np.array([[inside]], float), np.array([0]), np.array([outside]), works, 40, 3)
    assert edges.tolist() == [inside]
    assert set(asked) == {20, 30, 40}


def test_too_few_rounds_still_give_a_value_that_works():
    (edge,) = narrow(np.rint, np.array([[100.0]]), np.array([0]), np.array([0]), lambda t: t[:, 0] > 30, 5, 1)
    assert edge == 50
