"""Floating-point noise in the rows that a method asks about is no change."""

import numpy as np
import pandas as pd
import pytest
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from baycon_core import Constraints, Explainer, StatedModel, Target

RNG = np.random.default_rng(0)
X = pd.DataFrame(
    {
        "share": [0.3, 0.1, 0.9, *RNG.integers(10, 90, 37) / 100],
        "fixed": [0.123456789, *RNG.random(39)],
        "fine": [0.51, 0.987654321, *RNG.random(38) / 2],
        "visits": [0.0, 9.0, *RNG.integers(0, 9, 38)],
        "amount": [1000.01, 1e9, *RNG.integers(0, 10**8, 38) / 100],
    }
)
YES = Target.label(True)


def answer(model, proposal, table=X, **constraints):
    class Proposing(Explainer):
        def search(self, search, rng):
            search.ask(np.asarray(proposal, float))

    explainer = Proposing(model, table, constraints=Constraints(infer=False, **constraints))
    return explainer.explain(table[:1], YES)


def asked(rule):
    return StatedModel(lambda rows: rows.eval(rule).to_numpy(), "labels", classes=[False, True])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("is_read", [False, True])
def test_a_row_that_was_scaled_and_back_changes_only_what_was_meant(dtype, is_read):
    model = DecisionTreeClassifier().fit(X, X.share > 0.6) if is_read else asked("share > 0.6")
    meant = X[:1].assign(share=0.9, fine=0.987654321, visits=7.0)
    scaler = StandardScaler().fit(X)
    noisy = scaler.inverse_transform(scaler.transform(meant).astype(dtype).astype(float))
    assert (noisy != meant).any(axis=None)
    explanation = answer(model, noisy, immutable=["fixed"], max_changed=3)
    assert explanation.counterfactuals.to_numpy().tolist() == meant.to_numpy().tolist()
    assert explanation.stats.model_rows == answer(model, meant).stats.model_rows


def test_more_than_noise_is_a_change():
    proposal = X[:1].assign(share=0.9, fixed=0.123456789 + 1e-5)
    assert answer(asked("share > 0.6"), proposal, immutable=["fixed"]).status == "not_found"


def test_a_cent_is_a_change_in_a_column_that_reaches_a_billion():
    proposal = X[:1].assign(amount=1000.02, fine=0.51 + 1e-9)
    found = answer(asked("amount > 1000.01"), proposal).counterfactuals
    assert found.to_numpy().tolist() == X[:1].assign(amount=1000.02).to_numpy().tolist()


def test_a_change_keeps_its_digits():
    proposal = X[:1].assign(share=0.6 + 1e-9)
    assert answer(asked("share > 0.6"), proposal).counterfactuals.share.tolist() == [0.6 + 1e-9]


def test_a_row_on_the_threshold_of_a_tree_keeps_a_step_as_small_as_noise():
    table = pd.DataFrame({"a": [0.5, 0.25, 0.75]})
    tree = DecisionTreeClassifier().fit(table[1:], [False, True])
    past = float(np.nextafter(np.float32(0.5), np.float32(1)))
    assert answer(tree, [[past]], table).counterfactuals.a.tolist() == [past]


def test_noise_that_a_tree_does_not_need_goes_and_costs_no_model_rows():
    tree = DecisionTreeClassifier().fit(X, X.share > 0.6)
    meant = X[:1].assign(share=0.8)
    explanation = answer(tree, meant.assign(fine=0.51 + 1e-9))
    assert explanation.counterfactuals.to_numpy().tolist() == meant.to_numpy().tolist()
    assert explanation.stats.model_rows == answer(tree, meant).stats.model_rows
