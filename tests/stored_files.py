"""Checks of what a release stored, which run in a copy of its folder."""

import json
from pathlib import Path

import joblib
import pandas as pd
import pytest
import sklearn
import skops.io

from program import bench, stamps
from samples import bundled
from xrf_core import load_forest

SAME_SCIKIT_LEARN = sklearn.__version__ == "1.9.1"
"""The releases ran with this version. A record of another one is kept, but its job runs again."""


def check_forest(name):
    forests = [load_forest(name)]
    if SAME_SCIKIT_LEARN and name.endswith("skops"):
        forests.append(skops.io.load(name, trusted=skops.io.get_untrusted_types(file=name)))
    elif SAME_SCIKIT_LEARN:
        forests.append(joblib.load(name))
    rows = bundled("german_credit")[0][:20]
    expected = pytest.approx(json.loads(Path("forest_probabilities.json").read_text()), abs=1e-12)
    for forest in forests:
        assert forest.predict_proba(rows)[:, 1] == expected
        exported = forest.to_sklearn().predict_proba(forest.encode(rows))
        assert exported == pytest.approx(forest.predict_proba(rows))
        assert forest.get_params()["preferences"]["age"] == -1
    assert "Row 1 is predicted" in bench("explain", "german_credit", "--row", 1, "--model", name).stdout


def check_resuming():
    before, kept = pd.read_csv("old_study/runs.csv"), stamps("old_study")
    bench("run", "old_study.yaml", "--out", ".", "--jobs", 1)
    assert kept.items() <= stamps("old_study").items()
    after = pd.read_csv("old_study/runs.csv")
    assert after.method.tolist() == before.method.tolist()
    if SAME_SCIKIT_LEARN:  # even the times are equal, so the job did not run again
        pd.testing.assert_series_equal(after.loc[0, before.columns], before.loc[0])
