import numpy as np
import pandas as pd
import pytest
from scipy.optimize import approx_fprime

from samples import bundled
from xrf_core import XRFClassifier, explainability_score, inverted_preferences, reliance
from xrf_core._preferences import SIMILARITIES, explainability_gradient

X, Y = bundled("iris")


def test_hand_worked_similarities():
    assert explainability_score([1, 0, -1], [0.6, 0.8, 0]) == pytest.approx(0.6 / 2**0.5)
    assert explainability_score([0, -1], [0.6, 0.8], "unit_cosine") == pytest.approx(0.1)
    assert explainability_score([0.5, 0.5, 0], [0.5, 0.25, 0.25], "cross_entropy") == pytest.approx(1 / 2.5)
    assert 0 < explainability_score([0.5, 0.5], [1, 0], "cross_entropy") < 0.05


@pytest.mark.parametrize("similarity", SIMILARITIES)
def test_gradients_equal_finite_differences(similarity):
    preferences, importances = np.array([0.2, 0.0, 0.8]), np.array([0.9, 0.5, 0.3])
    numeric = approx_fprime(importances, lambda point: explainability_score(preferences, point, similarity))
    assert explainability_gradient(preferences, importances, similarity) == pytest.approx(numeric, abs=1e-5)


def test_the_inverted_scheme_marks_two_of_six_features():
    assert inverted_preferences([0.3, 0.05, 0.1, 0.4, 0.14, 0.01]).tolist() == [-1, 1, 0, -1, 0, 1]


def test_reliance_is_the_mean_move_when_a_column_is_shuffled():
    class Linear:
        def predict(self, rows):
            return 3 * rows.a + rows.b

    rows = pd.DataFrame(np.random.default_rng(0).random((1500, 3)), columns=["a", "b", "c"])
    # Two uniform draws lie a third apart on average.
    assert reliance(Linear(), rows) == pytest.approx([1, 1 / 3, 0], rel=0.06)


def test_names_positions_and_lists_are_the_same():
    given = [{"petallength": -1, "sepalwidth": 2}, {2: -1, 1: 2}, [0, 2, -1, 0]]
    weights = [XRFClassifier(5, preferences=own, random_state=0).fit(X, Y).tree_weights_ for own in given]
    np.testing.assert_array_equal(weights[1:], weights[:-1])


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"preferences": {"petal_length": 1}}, "Did you mean 'petallength'"),
        ({"preferences": [1, -1]}, "each of 4 features"),
        ({"preferences": {0: "much"}}, "must be numbers"),
        ({"preferences": {0: np.nan}}, "finite"),
        ({"alpha": -1}, "'alpha' parameter"),
        ({"solver": "newton"}, "'solver' parameter"),
        ({"preferences": {0: -1}, "similarity": "cross_entropy"}, "sum to 1"),
    ],
)
def test_bad_parameters(params, message):
    with pytest.raises(ValueError, match=message):
        XRFClassifier(5, **params).fit(X, Y)
