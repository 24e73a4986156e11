"""A model that must hold, and a challenger, are read as the first model is."""

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from optional import optional
from program import bench, refused

RNG = np.random.default_rng(0)
X = pd.DataFrame({"income": RNG.integers(20, 99, 200), "debt": RNG.integers(0, 60, 200)})
Y = 1 * (X.income - 2 * X.debt + RNG.normal(0, 25, 200) > 0)
FLAGS = "t.csv", "--model", "logit.joblib", "--to", "0.6..0.9"


@pytest.fixture(autouse=True)
def files(in_an_empty_folder):
    X.to_csv("t.csv", index=False)
    joblib.dump(optional("statsmodels.api").Logit(Y, X).fit(disp=0), "logit.joblib")


def test_a_range_of_probabilities_holds_under_the_very_same_model():
    bench("audit", *FLAGS, "--must-hold", "logit.joblib", "--sample", 3, "--jobs", 1)
    assert "3 of 3 answers hold" in bench("verify", "audit", "--model", "logit.joblib").stdout


def test_classes_are_not_compared_with_a_range():
    joblib.dump(LogisticRegression().fit(X, Y), "classes.joblib")
    assert "predicts classes" in refused("explain", *FLAGS, "--row", 0, "--must-hold", "classes.joblib")
