"""Costs, further constraints, retraining and proofs, as flags, in a file and in configs."""

import json
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier

from program import bench, refused, write_config
from samples import REFUSED, LoanModel, loan_margin, loans

X = pd.concat([pd.DataFrame([REFUSED]), loans()], ignore_index=True)
X = X.assign(left=(X.income - X.debt).round(1), rooms=X.housing.map({"free": 1, "rent": 2, "own": 3}))
EXPLAIN = ("explain", "loans.csv", "--target", "risk", "--to", "good")
KNOWN = (*EXPLAIN, "--model", "known.joblib", "--plausibility", "none")


@pytest.fixture(autouse=True)
def files(in_an_empty_folder):
    X.assign(risk=LoanModel().predict(X)).to_csv("loans.csv", index=False)
    joblib.dump(LoanModel(), "known.joblib")


def answers(*arguments):
    return json.loads(bench(*arguments, "--json").stdout)


def test_flags_and_a_file_give_the_same_hand_worked_answer():
    Path("limits.yaml").write_text(
        "only: [income, debt, housing]\nsteps: {income: 5}\nmax_change: {income: 20%, debt: [3, 0]}\n"
        "special: {income: [55]}\ntogether: [[housing, rooms]]\nderived: {left: income - debt}\n"
        "ordered: {housing: [free, rent, own]}\ndecrease_only: [housing]\n"
        "cost: {weights: {debt: [2, 9]}, per_change: 0.1}\n"
    )
    flags = ["--only", "income", "--only", "debt", "--only", "housing", "--step", "income=5"]
    flags += ["--max-change", "income=20%", "--max-change", "debt=3,0", "--special", "income=55"]
    flags += [
        "--together",
        "housing,rooms",
        "--derived",
        "left=income - debt",
        "--ordered",
        "housing=free,rent,own",
    ]
    flags += ["--decrease-only", "housing", "--weight", "debt=2,9", "--per-change", 0.1]
    found = answers(*KNOWN, "--row", 0, *flags)[0]["counterfactuals"]
    assert found == answers(*KNOWN, "--row", 0, "--constraints", "limits.yaml")[0]["counterfactuals"]
    assert found[0]["changes"] == {"income": 60, "debt": 18.9, "left": 41.1}
    assert found[0]["cost"] == pytest.approx(0.2 + 10 / 89 + 2 * 1.6 / np.ptp(X.debt))


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--weight", "incme=2"], "Did you mean 'income'"),
        (["--weight", "income=-1"], "greater than or equal to 0"),
        (["--weight", "housing=1,2"], "no order"),
        (["--ordered", "housing=rent,own"], "lacks its level 'free'"),
        (["--max-change", "income=much"], "a share such as"),
        (["--step", "income=0.5"], "whole numbers"),
        (["--derived", "left=open('x')"], "no arithmetic"),
        (["--derived", "left=income - debt", "--immutable", "left"], "is derived"),
        (["--together", "housing"], "two or more"),
        (["--rule", "housing == 'owned'"], "Did you mean 'own'"),
        (["--retrain", 3], "cannot be retrained"),
        (["--prove", "--method", "moc"], "cannot go with"),
    ],
)
def test_bad_flags(flags, message):
    assert message in refused(*KNOWN, "--row", 0, *flags)


def test_a_formula_that_does_not_fit_the_table_is_pointed_out():
    assert "differs from the column" in bench(*KNOWN, "--row", 0, "--derived", "left=income + debt").stderr


def test_the_commands_list_what_they_assume():
    assumed = "Assumed: `housing` and `rooms` determine each other"
    assert assumed in bench(*KNOWN, "--row", 0).stderr
    assert assumed in bench("init", "loans.csv", "--target", "risk").stderr
    assert f"# {assumed}" in Path("loans.yaml").read_text()


def test_a_proof_is_in_the_words_the_json_and_the_csv():
    proved = (*EXPLAIN, "--row", 0, "--prove", "--model", "gradient_boosting")
    assert "  Proved: no cheaper change exists.\n  Allowed rows change any of" in bench(*proved).stdout
    (result,) = answers(*proved, "--only", "age", "--csv", "out.csv")
    assert (result["status"], result["proof"]["kind"]) == ("not_found", "infeasible")
    assert "would open one" in result["reason"]
    written = pd.read_csv("out.csv").iloc[0]
    assert (written.proof, written.lower_bound, written.scope) == (
        "infeasible",
        np.inf,
        result["proof"]["scope"],
    )


def test_rows_from_another_file_keep_their_ids():
    Path("new.csv").write_text(
        "ref;note;housing;debt;income;age;left;rooms\n007;x;rent;20,5;50;40;29,5;2\n008;y;boat;;90;40;1;2\n"
    )
    model = HistGradientBoostingClassifier(max_iter=20).fit(X.drop(columns="housing"), loan_margin(X) > 0)
    joblib.dump(model, "m.joblib")
    common = ("explain", "loans.csv", "--model", "m.joblib", "--to", "True")
    first, second = answers(*common, "--rows-from", "new.csv", "--id", "ref")
    assert (first["id"], second["id"]) == ("007", "008")
    assert first["counterfactuals"] == answers(*common, "--row", 0)[0]["counterfactuals"]
    Path("new.csv").write_text("income,debts\n1,2\n")
    assert "Did you mean 'debts'" in refused(*common, "--rows-from", "new.csv")


def test_rows_can_be_named_by_their_ids():
    keys = ["007", "7", "twice", "twice", *(f"k{i}" for i in range(len(X) - 4))]
    X.assign(ref=keys).to_csv("keyed.csv", index=False)
    common = ("--model", "known.joblib", "--to", "good", "--id", "ref")
    for tables in (["keyed.csv"], ["loans.csv", "--target", "risk", "--rows-from", "keyed.csv"]):
        chosen = answers("explain", *tables, *common, "--row", 3, "--row-id", "7", "--row-id", "twice")
        assert [(one["row"], one["id"]) for one in chosen] == [(3, "twice"), (1, "7"), (2, "twice")]
        assert "Did you mean 'twice'" in refused("explain", *tables, *common, "--row-id", "twise")
        assert f"rows 0 to {len(X) - 1}" in refused("explain", *tables, *common, "--row", len(X))
    assert "Name it with --id" in refused(*KNOWN, "--row-id", "7")


def test_retrained_models_and_a_file_must_hold():
    stricter = HistGradientBoostingClassifier(max_iter=60, min_samples_leaf=2).fit(
        X[["income", "debt"]], np.where(X.income > 96, "good", "bad")
    )
    joblib.dump(stricter, "stricter.joblib")
    plain, held = (
        answers(*EXPLAIN, "--row", 0, "--model", "linear", "--only", "income", *flags)[0]["counterfactuals"][
            0
        ]
        for flags in ([], ["--retrain", 3, "--must-hold", "stricter.joblib"])
    )
    rows = pd.DataFrame({"income": [one["changes"]["income"] for one in (plain, held)], "debt": 20.5})
    assert stricter.predict(rows).tolist() == ["bad", "good"]


@pytest.mark.long
def test_a_config_with_a_cost_gets_gaps_to_proven_optima_and_survival():
    section = {
        "models": [{"name": "random_forest", "params": {"n_estimators": 10}}],
        "methods": ["exact", "nearest"],
        "instances": {"rows": [0, 2, 4]},
        "cost": {"weights": {"plas": 4}, "per_change": 0.05},
        "constraints": {"steps": {"plas": 5}, "only": ["plas", "mass"]},
        "metrics": ["survival"],
    }
    runs = {}
    for n in (0, 9):
        bench(
            "run",
            write_config("c.yaml", dataset="diabetes", counterfactuals=section | {"retrain": n}),
            "--jobs",
            1,
        )
        runs[n] = pd.read_csv("results/c/runs.csv")
    exact, nearest = (runs[0].query(f"method == '{name}'").reset_index() for name in ("exact", "nearest"))
    assert (exact.proof == "optimal").all()
    np.testing.assert_allclose(nearest.optimum_gap, nearest.best_cost / exact.lower_bound - 1, atol=1e-6)
    assert runs[9].query("method == 'exact'").survival.mean() > exact.survival.mean()
    assert "costs are the config's own" in bench("report").stdout
