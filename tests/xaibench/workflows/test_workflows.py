"""`bench explain` and `bench fit`."""

import json
import re
from pathlib import Path

import joblib
import lightgbm
import numpy as np
import pandas as pd
import pytest
import skops.io
import xgboost
from sklearn.linear_model import LinearRegression, LogisticRegression

from program import bench, refused
from samples import REFUSED, LoanModel, bundled, credit_forest, encoded, loan_margin, loans

X = pd.concat([pd.DataFrame([REFUSED]), loans()], ignore_index=True)
EXPLAIN = ("explain", "loans.csv", "--target", "risk", "--row", 0)
KNOWN = (*EXPLAIN, "--model", "known.joblib")
FIT = ("fit", "loans.csv", "--target", "risk", "--trees", 15)


class Broken(LoanModel):
    def predict(self, rows):
        raise RuntimeError("out of order")


class Blank:
    def predict(self, rows):
        return np.full(len(rows), np.nan)


@pytest.fixture(autouse=True)
def files(in_an_empty_folder):
    X.assign(risk=LoanModel().predict(X)).to_csv("loans.csv", index=False)
    X.assign(margin=loan_margin(X)).to_csv("margins.csv", index=False)
    joblib.dump(LoanModel(), "known.joblib")


def answers(*arguments):
    return json.loads(bench(*arguments, "--json").stdout)


def test_answers_in_plain_words_with_the_values_that_work():
    assert bench(*KNOWN, "--to", "good").stdout.splitlines()[2:] == [
        "Row 0 is predicted 'bad'. To get class 'good':",
        "  1. raise `income` from 50 to 62 (cost 0.275; probability 0.512; works from 62 to 99)",
        "  2. lower `debt` from 20.5 to 8.9 (cost 0.294; probability 0.502; works from 0 to 8.9)",
        "  3. change `housing` from 'rent' to 'own' (cost 0.438; probability 0.587)",
        "  The main reasons for the prediction: `income` is 50; `housing` is 'rent'.",
    ]


def test_json_csv_and_a_plot_for_several_rows():
    results = answers(*KNOWN, "--row", "1-5", "--to", "good", "--csv", "out.csv", "--plot", "out.png")
    assert [result["row"] for result in results] == list(range(6))
    assert [result["status"] == "already_met" for result in results] == (loan_margin(X[:6]) > 0).tolist()
    assert set(results[0]) == {
        "row",
        "target",
        "status",
        "reason",
        "reasons",
        "prediction",
        "stats",
        "counterfactuals",
    }
    assert results[0]["counterfactuals"][0]["changes"] == {"income": 62}
    written = pd.read_csv("out.csv")
    assert set(written.row) == set(range(6))
    assert (loan_margin(written) > 0).all()
    assert Path("out.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("method", ["baycon", "baycon_paper", "moc", "exhaustive", "random"])
def test_constraints_as_flags_and_from_a_file_are_the_same(method):
    Path("limits.yaml").write_text(
        "immutable: [age]\nincrease_only: [income]\ndecrease_only: [debt]\nranges: {income: [null, 58]}\n"
        "allowed: {housing: [free]}\nrules: [debt >= 0.2 * income]\nmax_changed: 2\n"
    )
    flags = ["--immutable", "age", "--increase-only", "income", "--decrease-only", "debt", "--max-changed", 2]
    flags += ["--range", "income=..58", "--allowed", "housing=free", "--rule", "debt >= 0.2 * income"]
    common = (*KNOWN, "--method", method, "--max-model-rows", 2500)
    found = answers(*common, *flags)[0]["counterfactuals"]
    assert found == answers(*common, "--constraints", "limits.yaml")[0]["counterfactuals"]
    row = REFUSED | found[0]["changes"]
    assert set(found[0]["changes"]) == {"income", "debt"}
    assert 0.2 * row["income"] <= row["debt"] < 20.5
    assert 50 < row["income"] <= 58


def test_one_hot_flags():
    pd.get_dummies(X, dtype=int).assign(risk=X.housing == "own").to_csv("loans.csv", index=False)
    found = answers(*EXPLAIN, "--one-hot", "home=housing_free,housing_own,housing_rent")[0][
        "counterfactuals"
    ][0]
    assert (found["changes"], found["n_changed"]) == ({"housing_own": 1, "housing_rent": 0}, 1)


def test_it_says_why_nothing_was_found():
    output = bench(*KNOWN, "--only", "age").stdout
    assert "Found no way to get another class" in output
    assert "The nearest miss: raise `age`" in output


@pytest.mark.parametrize("model", ["rf", "svm", "gradient_boosting", "linear", "mlp"])
def test_built_in_models_for_both_tasks(model):
    assert "held-out rows: accuracy" in bench(*EXPLAIN, "--model", model).stdout
    result = answers(
        "explain", "margins.csv", "--target", "margin", "--row", 0, "--to", "5..15", "--model", model
    )[0]
    assert 5 <= result["counterfactuals"][0]["prediction"] <= 15


def test_a_european_spreadsheet_gives_the_clean_files_answer():
    table = pd.concat(bundled("german_credit"), axis=1)
    table.to_csv("clean.csv", index=False)
    saved = table.assign(credit_amount=table.credit_amount.map(lambda n: f"{n:,}".replace(",", ".") + ",00"))
    Path("euro.csv").write_bytes(
        ("Kredite für 2024\r\n\r\n" + saved.to_csv(sep=";", lineterminator="\r\n")).encode("cp1252")
    )
    clean, euro = (
        bench("explain", name, "--target", "class", "--row", 1).stdout for name in ("clean.csv", "euro.csv")
    )
    assert euro == clean
    assert "  1. " in clean


@pytest.mark.parametrize("kind", ["pipeline", "xgboost", "lightgbm"])
@pytest.mark.parametrize("dump", [joblib.dump, skops.io.dump])
def test_users_saved_models(kind, dump):
    data, labels = bundled("german_credit")
    model = credit_forest()
    if kind != "pipeline":
        data = data.astype(dict.fromkeys(data.select_dtypes(exclude="number"), "category"))
        boosted = {
            "xgboost": xgboost.XGBClassifier(enable_categorical=True),
            "lightgbm": lightgbm.LGBMClassifier(verbose=-1),
        }
        model = boosted[kind].set_params(n_estimators=20).fit(data, (labels == "good").astype(int))
    dump(model, "model.bin")
    found = answers("explain", "german_credit", "--row", 1, "--model", "model.bin")[0]["counterfactuals"]
    rows = pd.DataFrame([data.iloc[1].to_dict() | answer["changes"] for answer in found]).astype(data.dtypes)
    assert len(rows)
    assert (model.predict(rows) != model.predict(data)[1]).all()


@pytest.mark.parametrize("levels", [(" a", " b", " c"), ("None", "b", "c"), (True, False, None)])
def test_a_saved_pipeline_gets_the_levels_that_pandas_gave_it(levels):
    pd.DataFrame({"n": range(5, 65), "c": levels * 20, "risk": [1, 0, 0] * 20}).to_csv(
        "loans.csv", index=False
    )
    table = pd.read_csv("loans.csv")
    model = encoded(LogisticRegression()).fit(table[["n", "c"]], table.risk)
    joblib.dump(model, "model.joblib")
    output = bench(*EXPLAIN, "--model", "model.joblib").stdout
    assert "accuracy 100.0%" in output
    assert "has not seen" not in output
    Path("loans.csv").write_text("n,c,risk\n1,new,1\n2,other,0\n")
    assert "has not seen 2 of the levels of 'c'" in bench(*EXPLAIN, "--model", "model.joblib").stdout


def test_numbered_levels_and_classes_of_a_boosted_model():
    table = X[["income"]].assign(plan=X.age % 3 + 1, risk=X.income // 35 + 1)
    table.to_csv("loans.csv", index=False)
    data = table[["income", "plan"]].astype({"plan": "category"})
    joblib.dump(
        lightgbm.LGBMClassifier(n_estimators=20, verbose=-1).fit(data, table.risk - 1), "model.joblib"
    )
    output = bench(*EXPLAIN, "--model", "model.joblib", "--type", "plan=category", "--to", 2).stdout
    assert "Its classes (0, 1, 2) are not those of 'risk'" in output
    assert re.search(r"raise `income` from 50 to (69|7[01])\b", output)  # the class starts at 70


def test_fit_says_when_it_neglects_a_class_or_a_column_was_left_out():
    X.assign(risk=X.income > 88, id=X.index).to_csv("loans.csv", index=False)
    assert (
        "A rare class pays for the allowance"
        in bench(*FIT, "--avoid", "income", "--prefer", "age", "--alpha", 3).stdout
    )
    assert "'id' was left out" in refused(*FIT, "--avoid", "id")


def test_a_skops_file_with_foreign_code_needs_trust():
    skops.io.dump(LoanModel(), "model.skops")
    assert "--trust" in refused(*EXPLAIN, "--model", "model.skops")
    assert answers(*EXPLAIN, "--model", "model.skops", "--trust")[0]["status"] == "found"


@pytest.mark.parametrize("name", ["forest.joblib", "forest.skops"])
def test_fit_saves_a_forest_that_explain_loads(name):
    output = bench(
        *FIT, "--avoid", "income", "--prefer", "debt", "--alpha", 3, "--save", name, "--plot", "t.pdf"
    ).stdout
    line = next(line.split() for line in output.splitlines() if line.startswith("income"))
    assert float(line[2]) > 0.4 > 0.05 > float(line[3])
    assert "no fairness guarantee" in output
    assert Path("t.pdf").read_bytes().startswith(b"%PDF")
    assert answers(*EXPLAIN, "--model", name)[0]["status"] == "found"


def test_fit_chooses_alpha_and_handles_regression():
    output = bench("fit", "margins.csv", "--target", "margin", "--avoid", "age", "--trees", 15).stdout
    assert "Chose α" in output
    assert "R²" in output


def test_fit_says_when_the_held_out_loss_passes_the_allowance():
    output = bench(
        "fit", "german_credit", "--avoid", "age", "--prefer", "savings_status", "--performance", "f1"
    ).stdout
    plain, steered = (
        float(line.split()[-5]) for line in output.splitlines() if line.startswith(("plain forest", "XRF"))
    )
    assert ("above the allowance" in output) == (plain - steered > 0.02)


def test_names_and_levels_stay_text():
    name = "=cmd()[red]\x1b[2J"
    table = pd.DataFrame({name: ["@a", "+b"] * 30, "n": np.arange(60) % 7 - 7, "risk": ["-x", "=y"] * 30})
    table.to_csv("loans.csv", index=False)
    outputs = (
        bench(*EXPLAIN, "--no-infer", "--csv", "out.csv", "--plot", "out.svg").output,
        bench(*FIT, "--avoid", name).output,
    )
    for output in outputs:
        assert "=cmd()[red]\\x1b[2J" in output
    written = pd.read_csv("out.csv")
    assert written.loc[0, [f"'{name}", "prediction", "n"]].tolist() == ["'+b", "'=y", -7]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("explain", "none.csv", "--target", "risk", "--row", 0), "There is no file"),
        (("explain", "loans.csv", "--target", "rsik", "--row", 0), "Did you mean 'risk'"),
        (("explain", "loans.csv", "--row", 0), "--target"),
        (("explain", "single.csv", "--target", "risk", "--row", 0), "single class"),
        (("explain", "margins.csv", "--target", "margin", "--row", 0), "say which you want"),
        (("explain", "margins.csv", "--target", "margin", "--row", 0, "--to", "9..1"), "is empty"),
        ((*EXPLAIN, "--row", 301), "out of range"),
        ((*EXPLAIN, "--row", "0-99999999999"), "100,000"),
        ((*EXPLAIN[:-2],), "--row"),
        ((*KNOWN, "--to", "god"), "Did you mean 'good'"),
        ((*KNOWN, "--immutable", "agee"), "Did you mean 'age'"),
        ((*KNOWN, "--immutable", "age", "--increase-only", "age"), "contradict"),
        ((*KNOWN, "--allowed", "housing=rnt"), "Did you mean 'rent'"),
        ((*KNOWN, "--allowed", "age=old"), "'age' holds numbers"),
        ((*KNOWN, "--range", "age=1-5"), "LO..HI"),
        ((*KNOWN, "--csv", "loans.csv"), "overwrite"),
        ((*KNOWN, "--plot", "none/p.png"), "no folder"),
        ((*EXPLAIN, "--model", "forest"), "Unknown model"),
        ((*EXPLAIN, "--model", "margins.csv"), "cannot be loaded"),
        ((*EXPLAIN, "--model", "broken.joblib"), "RuntimeError: out of order"),
        ((*EXPLAIN, "--model", "blank.joblib"), "NaN"),
        ((*EXPLAIN, "--model", "other.joblib"), "lacks a column"),
        ((*FIT, "--avoid", "incme"), "Did you mean 'income'"),
        ((*FIT, "--avoid", "age", "--prefer", "age"), "both"),
        ((*FIT, "--alpha", "-1"), "at least 0"),
    ],
)
def test_bad_input(arguments, message):
    X.assign(risk="good").to_csv("single.csv", index=False)
    joblib.dump(Broken(), "broken.joblib")
    joblib.dump(Blank(), "blank.joblib")
    joblib.dump(LinearRegression().fit(pd.DataFrame({"height": [1, 2]}), [1, 2]), "other.joblib")
    before = Path("loans.csv").read_bytes()
    assert message in refused(*arguments)
    assert Path("loans.csv").read_bytes() == before


def test_a_fault_in_the_program_is_not_blamed_on_the_input(monkeypatch):
    def faulty(*arguments):
        raise ValueError("shapes do not match")

    monkeypatch.setattr("xaibench.workflows.advice.advise", faulty)
    plain, debugged = (bench(*KNOWN, *flag, status=70).stderr for flag in ([], ["--debug"]))
    assert "Internal error: ValueError: shapes do not match" in plain
    assert "Traceback" not in plain
    assert "in faulty" in debugged


def test_fit_bars_a_column_and_shows_an_ordinary_forest_without_it():
    printed = bench(
        "fit", "diabetes", "--never", "plas", "--prefer", "mass", "--trees", 10, "--save", "f.joblib"
    ).stdout
    assert all(words in " ".join(printed.split()) for words in ("plain, without plas", "AUC", "calibration"))
    assert joblib.load("f.joblib").feature_importances_[1] == 0
    assert "both preferred and" in refused("fit", "diabetes", "--never", "plas", "--prefer", "plas")


def test_explain_takes_actions_and_labels_as_flags_and_gives_reasons():
    flags = (
        "explain",
        "diabetes",
        "--row",
        0,
        "--action",
        "diet=10:mass=-1,skin=-1",
        "--label",
        "diet=diet for,months",
    )
    (advice,) = json.loads(bench(*flags, "--only", "pres", "--plausibility", "none", "--json").stdout)
    best = advice["counterfactuals"][0]
    assert best["text"].startswith(f"diet for {best['actions']['diet']} months")
    assert best["changes"]["skin"] == 35 - best["actions"]["diet"]
    assert best["probability"] >= 0.5
    assert "plas" in [reason["feature"] for reason in advice["reasons"]]
