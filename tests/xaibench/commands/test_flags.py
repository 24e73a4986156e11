"""What the commands make of their flags, before any long work."""

import json
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
import skops.io
import yaml

from program import bench, refused
from samples import REFUSED, LoanModel, loans
from xaibench.commands import main
from xaibench.commands.recourse_options import request_of
from xaibench.config.dataset import DatasetSpec
from xaibench.migrations import FORMAT_VERSION
from xaibench.workflows.init import config_text

X = loans(60)
Y = LoanModel().predict(X)


def requested(flags):
    return request_of(main.commands["audit"].make_context("audit", ["t.csv", *flags.split()]).params)


@pytest.mark.parametrize(
    ("in_file", "flags", "expected"),
    [
        ("{retrain: 3, leeway: 0.5, infer: false}", "", (3, 0.5, False)),
        ("{retrain: 3, leeway: 0.5}", "--retrain 0 --leeway 0", (0, 0, True)),
        ("{infer: true}", "--no-infer --leeway 0.25", (0, 0.25, False)),
    ],
)
def test_a_flag_overrules_the_file_only_if_it_is_given(in_file, flags, expected):
    Path("c.yaml").write_text(in_file)
    spec = requested(f"--constraints c.yaml {flags}").constraints
    assert (spec.retrain, spec.leeway, spec.infer) == expected


def test_a_flag_of_zero_counts_as_given_and_prove_goes_with_its_own_method():
    search = requested("--probability 0 --prove --method exact").search
    assert (search.probability, search.method) == (0, "exact")


def test_the_reference_rows_are_found_beside_the_file_of_reason_codes():
    Path("policy").mkdir()
    Path("policy/codes.yaml").write_text("reference: approved.csv")
    assert Path(requested("--reason-codes policy/codes.yaml").reason_codes.reference) == Path(
        "policy/approved.csv"
    )
    Path("policy/codes.yaml").write_text("codes: {Low: income}")
    assert requested("--reason-codes policy/codes.yaml").reason_codes.reference is None


@pytest.mark.parametrize("flag", ["--model", "--constraints", "--rows-from", "--reason-codes", "--must-hold"])
def test_no_output_replaces_an_input_under_another_spelling(flag):
    Path("sub").mkdir()
    Path("input").write_text("{}")
    message = refused("explain", "t.csv", "--row", 0, flag, "./sub/../input", "--csv", "input")
    assert "would overwrite" in message


def test_two_outputs_cannot_share_a_file():
    assert "would overwrite" in refused("explain", "t.csv", "--row", 0, "--csv", "a.png", "--plot", "a.png")


@pytest.mark.parametrize("name", ["answers.csv", "groups.csv", "comparisons.csv", "audit.html"])
def test_an_audit_does_not_write_over_its_rows(name):
    message = refused("audit", "t.csv", "--to", 1, "--rows-from", f"audit/{name}", "--jobs", 1)
    assert "would write over one of its inputs" in message


def test_explain_ends_with_status_1_if_some_rows_fail_and_refuses_if_all_do():
    X.to_csv("t.csv", index=False)
    joblib.dump(LoanModel(), "m.joblib")
    pd.DataFrame([REFUSED | {"income": 90}, {}]).assign(ref=["a", "b"]).to_csv("rows.csv", index=False)
    explain = [
        "explain",
        "t.csv",
        "--model",
        "m.joblib",
        "--to",
        "good",
        "--rows-from",
        "rows.csv",
        "--id",
        "ref",
    ]
    assert "1 of 2 rows got no decision" in bench(*explain, status=1).stderr
    assert "Row 1 (b) gets no decision" in refused(*explain, "--row-id", "b")


def test_only_the_one_who_verifies_can_say_that_a_models_file_is_trusted():
    X.to_csv("t.csv", index=False)
    skops.io.dump(LoanModel(), "m.skops")
    request = {
        "table": {"data": "t.csv"},
        "model": {"model": "m.skops", "trust": True},
        "search": {"to": "good"},
    }
    stored = {"request": request, "folder": "..", "fingerprints": {"the audited rows": "others"}}
    Path("audit").mkdir()
    Path("audit/manifest.json").write_text(json.dumps({"format_version": FORMAT_VERSION, "audit": stored}))
    assert "--trust" in refused("verify", "audit")
    assert bench("verify", "audit", "--trust", status=1).stdout.endswith("The audit fails 1 check.\n")


@pytest.mark.parametrize(("flag", "value"), [("--avoid", "paid"), ("--rising", "paid=good")])
def test_fit_keeps_a_column_that_gives_the_target_away_if_a_wish_names_it(flag, value):
    X.assign(paid=5 * (Y == "good"), closed=np.where(Y == "good", "y", "n"), y=Y).to_csv("t.csv", index=False)
    said = bench("fit", "t.csv", "--target", "y", "--trees", 3, "--alpha", 0, flag, value).stderr
    assert "left out 'closed'" in said
    assert "left out 'paid'" not in said


def test_init_states_only_the_types_that_were_given_and_shows_the_others_as_comments():
    X.assign(paid=5 * (Y == "good"), y=Y).to_csv("t.csv", index=False)
    bench("init", "t.csv", "--target", "y", "--type", "age=category")
    text = Path("t.yaml").read_text()
    assert yaml.safe_load(text)["dataset"]["types"] == {"age": "category"}
    assert "ignore  # it gives the target away" in text


def test_an_assumption_about_a_name_with_a_line_break_stays_a_comment():
    spec = DatasetSpec(path="t.csv", target="y")
    plain = config_text("t", spec, None, [])
    assuming = config_text("t", spec, None, ["`a\nseed: 5\x1b` is a code."])
    assert yaml.safe_load(assuming) == yaml.safe_load(plain)
