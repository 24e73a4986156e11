"""Records, targets that depend on the row, and the intervals of an audit."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

from baycon_core import BayCon, Constraints, Exact, Target, audit_groups
from samples import REFUSED, LoanModel, loans


def test_a_record_holds_plain_values():
    explainer = BayCon(LoanModel(), loans(), constraints=Constraints(only=["income"]), random_state=0)
    record = explainer.explain(REFUSED, Target.label("good")).to_record(1)
    assert json.loads(json.dumps(record, allow_nan=False)) == record
    assert (record["status"], record["prediction"], record["values"]) == ("found", "bad", REFUSED)
    (answer,) = record["counterfactuals"]
    assert (answer["changes"], answer["text"]) == ({"income": 62}, "raise `income` from 50 to 62")


def test_a_record_says_infeasible_where_that_is_proved():
    explainer = Exact(LoanModel(), loans(), constraints=Constraints(only=["age"]), random_state=0)
    record = explainer.explain(REFUSED, Target.label("good")).to_record()
    assert (record["status"], record["proof"]["lower_bound"]) == ("infeasible", None)


def test_a_value_is_reached_from_either_side():
    X = pd.DataFrame({"x": range(100)})
    explainer = BayCon(LinearRegression().fit(X, 2 * X.x), X, random_state=0)
    results = explainer.explain_many(X.iloc[[10, 90]], Target.reach(101))
    assert [result.counterfactuals.x[0] for result in results] == [51, 50]


def test_the_intervals_are_wilsons_and_the_sign_tests():
    status = ["found"] * 10 + ["not_found"] * 71 + ["already_met"] * 182
    costs = np.r_[np.arange(1, 11), [np.nan] * 253]
    line = audit_groups(pd.DataFrame({"status": status, "cost": costs})).iloc[0]
    # Newcombe (1998) gives these ends for 81 of 263.
    assert (line.share_declined_low, line.share_declined_high) == pytest.approx((0.2553, 0.3662), abs=1e-4)
    assert (line.median_cost_low, line.median_cost_high) == (2, 9)
