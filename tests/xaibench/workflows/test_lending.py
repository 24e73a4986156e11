"""What a lender can state, through the commands; and the directions of `bench fit`."""

import json
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.tree import DecisionTreeClassifier

from program import bench, refused

RNG = np.random.default_rng(0)
X = pd.DataFrame({"income": RNG.integers(20, 99, 300), "debt": RNG.integers(0, 60, 300)})
MARGIN = X.income - X.debt
MODEL = ("t.csv", "--model", "m.joblib")


@pytest.fixture(autouse=True)
def table(in_an_empty_folder):
    X.to_csv("t.csv", index=False)
    joblib.dump(LogisticRegression(C=0.001).fit(X, MARGIN > 30), "m.joblib")


def audited(*flags):
    bench("audit", *MODEL, *flags, "--sample", 6, "--jobs", 1)
    assert "The audit passes." in bench("verify", "audit").stdout
    return pd.read_csv("audit/answers.csv")


def test_the_cut_off_decides_and_the_advice_reaches_the_aim():
    answers = audited("--to", "True", "--aim", 0.8, "--leeway", 0.25)
    assert (answers.status == "already_met").tolist() == joblib.load("m.joblib").predict(X).tolist()
    found = answers[answers.status == "found"]
    assert len(found) == 6 and found.probability.between(0.8, 0.83).all() and found.region_proved.all()
    assert "The room around the advice" in Path("audit/audit.html").read_text("utf-8")
    assert "must lie above the model's cut-off" in refused(
        "explain", *MODEL, "--row", 0, "--to", "True", "--aim", 0.4
    )


def test_a_shift_and_several_classes():
    joblib.dump(LinearRegression().fit(X, MARGIN), "m.joblib")
    found = audited("--shift", -9.5).query("status == 'found'")
    assert (found.new_prediction - found.prediction).tolist() == pytest.approx([-10] * 6)
    joblib.dump(DecisionTreeClassifier().fit(X, np.digitize(X.income, [40, 60, 80])), "m.joblib")
    answers = audited("--to", 0, "--to", 3, "--prove")
    assert (answers.status == "already_met").tolist() == (~X.income.between(40, 79)).tolist()
    found = answers.query("status == 'found'")
    assert found["new:income"].tolist() == np.where(X.income[found.row] < 60, 39, 80).tolist()
    assert set(found.proof) == {"optimal"}


def test_reason_codes_from_a_file():
    X[:7].to_csv("approved.csv", index=False)
    Path("codes.yaml").write_text("codes: {Too little is left: [income, debt]}\nreference: approved.csv\n")
    row, flags = MARGIN.idxmin(), ("--to", "True", "--reason-codes", "codes.yaml")
    (reason,) = json.loads(bench("explain", *MODEL, "--row", row, *flags, "--json").stdout)[0]["reasons"]
    assert reason["shortfall"] == pytest.approx(
        (X[:7].mean() - X.loc[row]) @ joblib.load("m.joblib").coef_[0]
    )
    assert set(audited(*flags).reason_1.dropna()) == {"Too little is left"}
    X[1:7].to_csv("approved.csv", index=False)
    assert "Changed since the audit: the reasons' reference rows" in bench("verify", "audit", status=1).stdout
    Path("codes.yaml").write_text("codes: {Too little: [incme]}")
    assert "Did you mean 'income'" in refused("explain", *MODEL, "--row", row, *flags)


def test_a_direction_names_its_class_and_is_refused_against_the_data():
    X.assign(y=np.where(MARGIN > 30, "approved", "declined")).to_csv("t.csv", index=False)
    fit = ("fit", "t.csv", "--target", "y", "--trees", 20)
    assert "--rising income=approved" in refused(*fit, "--rising", "income")
    printed = bench(*fit, "--rising", "income=approved", "--rising", "debt").stdout
    assert "the probability of 'declined' may only fall with income, and only rise with debt" in printed
