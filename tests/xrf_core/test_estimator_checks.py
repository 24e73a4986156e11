import pickle

import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from samples import bundled
from xrf_core import XRFClassifier, XRFRegressor

EXPECTED_FAILURES = {
    "check_sample_weight_equivalence_on_dense_data": (
        "Bags are drawn at random, so weights and repeated rows agree only in distribution. "
        "scikit-learn's own forests fail this check for the same reason."
    ),
}
SMALL = {"n_estimators": 8, "preferences": {0: 1}, "alpha": 0.05, "n_generations": 2, "population_size": 6}


@parametrize_with_checks(
    [kind(**SMALL, solver=s) for kind in (XRFClassifier, XRFRegressor) for s in ("gradient", "genetic")],
    expected_failed_checks=lambda _: EXPECTED_FAILURES,
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("solver", ["gradient", "genetic"])
def test_pipeline_grid_search_and_pickle(solver):
    X, y = bundled("iris")
    forest = XRFClassifier(10, preferences={"petalwidth": -1}, solver=solver, n_generations=3, random_state=0)
    pipeline = make_pipeline(StandardScaler().set_output(transform="pandas"), forest)
    search = GridSearchCV(pipeline, {"xrfclassifier__alpha": [0.1, 1]}, cv=3).fit(X, y)
    assert search.best_score_ > 0.9
    np.testing.assert_array_equal(
        pickle.loads(pickle.dumps(search)).predict_proba(X), search.predict_proba(X)
    )
