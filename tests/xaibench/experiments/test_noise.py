"""Floating-point noise in a wrapped tool's rows is no change."""

import numpy as np
import pandas as pd
import pytest
from sklearn.preprocessing import StandardScaler

from xaibench.config.components import MethodSpec
from xaibench.config.constraints import ConstraintsSpec, CostSpec
from xaibench.config.counterfactuals import TargetSpec
from xaibench.data.dataset import Dataset
from xaibench.experiments.counterfactual.answers import Answers
from xaibench.experiments.counterfactual.search import run_search
from xaibench.experiments.counterfactual.trained_method import train_method
from xaibench.experiments.counterfactual.trained_model import Conditions, PlannedSearch, TrainedModel
from xaibench.running.jobs import ANSWERS

RNG = np.random.default_rng(0)
X = pd.DataFrame(
    {
        "share": [0.3, 0.1, 0.9, *RNG.integers(10, 90, 37) / 100],
        "fixed": [0.123456789, *RNG.random(39)],
        "visits": [0, 9, *RNG.integers(0, 9, 38)],
        "fine": [0.5, 0.987654321, *RNG.random(38) / 2],
        "grade": [3, *RNG.integers(1, 4, 39)],
    }
)
MEANT = X[:1].assign(share=0.7, visits=7, fine=0.987654321)
SCALER = StandardScaler().fit(X)


class Above:
    classes_ = np.array(["no", "yes"])

    def __init__(self, threshold):
        self.threshold = threshold

    def predict(self, rows):
        return np.where(rows.share > self.threshold, "yes", "no")


def record_of(rows, threshold=0.6):
    class Gives:
        def __init__(self, model, X_train):
            pass

        def explain(self, row, target):
            return rows

    model = Above(threshold)
    dataset = Dataset("t", X, pd.Series(model.predict(X)), "classification", ["grade"])
    trained = TrainedModel(dataset, [0], model, {}, [])
    conditions = Conditions(ConstraintsSpec(infer=False, immutable=["fixed"]), CostSpec())
    planned = PlannedSearch(
        MethodSpec(name="m:M"), conditions, 0, TargetSpec(label="yes"), 0, 10, False, "id", True
    )
    method = train_method(planned.method, conditions, 0, trained, Gives)
    return run_search(planned, method, trained, {}, ())


def stored(record):
    return Answers.from_bytes(record[ANSWERS]).rows.to_numpy(float).tolist()


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_row_that_was_scaled_and_back_is_the_row_that_was_meant(dtype):
    noisy = pd.DataFrame(SCALER.inverse_transform(SCALER.transform(MEANT).astype(dtype)), columns=X.columns)
    assert (noisy != MEANT).any(axis=None)
    record = record_of(noisy.astype(object) if dtype is np.float64 else noisy)
    assert stored(record) == MEANT.to_numpy(float).tolist()
    assert (record["status"], record["best_n_changed"]) == ("found", 3)


def test_a_step_past_a_threshold_stays_however_small_and_other_rows_are_still_cleaned():
    past = X[:1].assign(share=0.6 + 1e-9)
    record = record_of(pd.concat([past, MEANT.assign(share=0.7 + 1e-9)]))
    assert stored(record) == pd.concat([past, MEANT]).to_numpy(float).tolist()
    assert record["n_counterfactuals"] == 2


def test_more_than_noise_is_a_change():
    record = record_of(MEANT.assign(fixed=0.123456789 + 1e-5))
    assert (record["status"], record["why_rejected"]) == ("not_found", "`fixed` leaves its allowed values")


def test_a_row_that_needs_the_digits_of_its_change_still_loses_the_noise_elsewhere():
    meant = X[:1].assign(share=0.6 + 1e-9, visits=7)
    record = record_of(meant.assign(fixed=np.float32(0.123456789), visits=7 + 1e-7, fine=0.5 + 1e-9))
    assert stored(record) == meant.to_numpy(float).tolist()
    assert record["best_n_changed"] == 2


def test_a_row_that_starts_on_the_boundary_keeps_a_step_as_small_as_noise():
    past = X[:1].assign(share=0.3 + 1e-9)
    assert stored(record_of(past, threshold=0.3)) == past.to_numpy(float).tolist()
