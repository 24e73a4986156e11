"""With no further flag: sensible advice, and nothing of the user's is lost."""

import json
import os
import stat
import threading
import zipfile
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pyreadstat
import pytest
from sklearn.tree import DecisionTreeClassifier

from program import bench, refused, write_config
from samples import loans
from xaibench.errors import BadInput
from xaibench.io.tables.options import ReadOptions
from xaibench.io.tables.reader import read_table

X = loans().drop(columns="housing")
Y = (X.income - X.debt > 30).astype(int)
EXPLAIN = "explain", "t.csv", "--target", "y", "--row", int(Y.argmin()), "--to", 1, "--model", "linear"
AUDIT = "audit", "t.csv", "--target", "y", "--to", 1, "--model", "linear", "--sample", 2, "--jobs", 1


@pytest.fixture(autouse=True)
def table(in_an_empty_folder):
    X.assign(y=Y).to_csv("t.csv", index=False)


def explained(table, *flags):
    table.to_csv("t.csv", index=False)
    done = bench(*EXPLAIN, "--json", *flags)
    return [answer["changes"] for answer in json.loads(done.stdout)[0]["counterfactuals"]], done.stderr


@pytest.mark.parametrize(
    "name, values",
    [
        ("paid_out", Y * np.arange(100, 400)),
        ("closed_after", np.where(Y, np.arange(300) % 40, np.nan)),
        ("status", np.where(Y, "paid", "lost")),
        ("CLIENTNUM", 700_000_000 + np.random.default_rng(0).permutation(300) * 7919),
        ("ticket", np.random.default_rng(0).permutation(300)),
    ],
)
def test_a_key_and_a_column_that_gives_the_target_away_are_left_out(name, values):
    answers, said = explained(X.assign(**{name: values}, y=Y))
    assert answers == explained(X.assign(y=Y))[0]
    assert f"left out {name!r}" in said
    assert "left out" not in explained(X.assign(**{name: values}, y=Y), "--type", f"{name}=category")[1]


def test_a_postal_code_is_a_category_unless_its_type_is_stated():
    zips = np.where(X.index % 5 < 2, 94102, np.where(X.index % 2, 90003, 90210))
    table = X.assign(zip=zips, y=1 * ((zips == 94102) ^ (X.index % 11 == 5)))
    assert explained(table, "--only", "zip")[0] == [{"zip": 94102}]
    assert explained(table, "--only", "zip", "--type", "zip=number")[0][0]["zip"] < 94102


def test_nobody_is_told_to_change_their_sex_or_to_get_younger():
    is_male = X.index % 2 == 1
    table = X.assign(Gender=np.where(is_male, "m", "f"), y=(X.income + 50 * is_male - X.age > 60).astype(int))
    table.loc[Y.argmin()] = [95, 10, 60, "f", 0]
    answers, said = explained(table)
    assert all(not answer.keys() & {"age", "Gender"} for answer in answers)
    assert "Assumed: `Gender` is a personal trait" in said
    assert any("Gender" in answer for answer in explained(table, "--no-infer")[0])
    assert explained(table, "--only", "age", "--plausibility", "none")[0][0]["age"] < 60


def test_an_audit_of_guessed_dummies_is_verified():
    home = np.array(["rent", "own", "free"])[X.index % 3]
    X.join(pd.get_dummies(home, prefix="home", dtype=int)).assign(y=1 * (Y | (home == "own"))).to_csv(
        "t.csv", index=False
    )
    bench(*AUDIT, "--weight", "income=99", "--weight", "debt=99", "--weight", "age=99")
    assert set(pd.read_csv("audit/answers.csv")["new:home"].dropna()) == {"home_own"}
    bench("verify", "audit")


def test_a_run_lists_its_assumptions_and_holds_a_method_to_them():
    X.assign(late=np.where(X.index % 5, X.index % 60, -9), y=Y).to_csv("t.csv", index=False)
    Path("mine.py").write_text(
        "class Mine:\n    def __init__(self, model, X, constraints):\n"
        "        assert constraints.special['late']\n"
        "    def explain(self, row, target):\n        return row.assign(income=99, debt=0.5, late=-4)\n"
    )
    section = {"models": ["linear"], "methods": ["mine:Mine"], "instances": {"rows": [int(Y.argmin())]}}
    write_config("c.yaml", dataset={"path": "t.csv", "target": "y"}, counterfactuals=section)
    assert "On t, -9 in `late` is a code" in bench("run", "c.yaml", "--jobs", 1).stderr
    assert pd.read_csv("results/c/runs.csv").n_rejected.tolist() == [1]


@pytest.fixture
def run():
    section = {"models": ["linear"], "methods": ["nearest"], "instances": {"rows": [0]}}
    write_config("c.yaml", dataset={"path": "t.csv", "target": "y"}, counterfactuals=section)
    bench("run", "c.yaml", "--jobs", 1)


def test_a_run_and_an_audit_keep_out_of_each_others_folders(run):
    assert "holds the tables of a run" in refused(*AUDIT, "--out", "results/c", "--fresh")
    bench(*AUDIT, "--out", "other/c")
    assert "holds an audit" in refused("run", "c.yaml", "--out", "other", "--jobs", 1)
    assert Path("results/c/runs.csv").exists() and Path("other/c/answers.csv").exists()


@pytest.mark.parametrize(
    "path, command",
    [
        ("paper/report.tex", ["report", "--export", "paper"]),
        ("results/report.html", ["report"]),
        ("audit/audit.html", AUDIT),
        ("results/c/xrf_runs.csv", ["run", "c.yaml", "--jobs", 1, "--set", "xrf={alphas: [1]}"]),
    ],
)
def test_the_users_own_file_is_never_overwritten(run, path, command):
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text("mine")
    assert "was not written by this command" in refused(*command)
    assert Path(path).read_text() == "mine"


def test_an_export_replaces_its_own_files_until_they_are_edited(run):
    for _ in range(2):
        bench("report", "--export", "paper")
        bench("run", "c.yaml", "--jobs", 1, "--fresh")
    Path("paper/report.tex").write_text("edited")
    assert "report.tex" in refused("report", "--export", "paper")


def test_a_rewritten_file_keeps_its_mode_and_a_link_or_pipe_is_written_through():
    Path("private.csv").touch(0o600)
    Path("link.csv").symlink_to("private.csv")
    bench(*EXPLAIN, "--csv", "link.csv")
    assert Path("link.csv").is_symlink() and stat.S_IMODE(Path("private.csv").stat().st_mode) == 0o600
    os.mkfifo("pipe")
    received = []
    reader = threading.Thread(target=lambda: received.append(Path("pipe").read_text()), daemon=True)
    reader.start()
    bench(*EXPLAIN, "--csv", "pipe")
    reader.join(30)
    assert received == [Path("private.csv").read_text()]


@pytest.mark.parametrize("suffix", ["dta", "sav"])
def test_value_labels_keep_their_stored_order(suffix):
    grade = (X.index % 3 + 1).to_numpy()
    table = X.assign(grade=grade, y=((grade == 3) ^ (X.index % 7 == 0)).astype(int))
    labels = {"grade": {1: "low", 2: "mid", 3: "high"}}
    getattr(pyreadstat, f"write_{suffix}")(table, f"t.{suffix}", variable_value_labels=labels)
    flags = "--target y --row 1 --to 1 --only grade --increase-only grade --plausibility none"
    assert "from 'mid' to 'high'" in bench("explain", f"t.{suffix}", *flags.split()).stdout


def test_a_label_that_is_read_as_another_number_is_no_gap():
    labels = {"grade": {1: "-0", 2: "1", 3: "2"}}
    pyreadstat.write_sav(pd.DataFrame({"grade": [1, 2, 3] * 3}), "t.sav", variable_value_labels=labels)
    assert read_table(Path("t.sav"), ReadOptions()).frame.grade.tolist() == [0, 1, 2] * 3


def test_a_stata_file_is_read_in_the_stated_encoding():
    pd.DataFrame({"a": ["AAAAA", "b"]}).to_stata("t.dta", write_index=False, version=117)
    Path("t.dta").write_bytes(Path("t.dta").read_bytes().replace(b"AAAAA", "отказ".encode("cp1251")))
    assert read_table(Path("t.dta"), ReadOptions(encoding="cp1251")).frame.a[0] == "отказ"


@pytest.mark.parametrize("in_table, typed", [("dur\u00e9e", "dure\u0301e"), ("dure\u0301e", "dur\u00e9e")])
def test_names_that_differ_in_unicode_form_match(in_table, typed):
    table = X.rename(columns={"income": in_table})
    joblib.dump(DecisionTreeClassifier().fit(table, Y), "m.joblib")
    flags = "--only", typed, "--rule", f"{typed} >= 20", "--weight", f"{typed}=2", "--model", "m.joblib"
    assert explained(table.assign(y=Y), *flags)[0]


def sparse_arff(path):
    names = "".join(f"@attribute w{i} numeric\n" for i in range(9000))
    path.write_text(f"@relation r\n{names}@data\n" + "{0 1}\n" * 40_000)


def repeating_parquet(path):
    texts = pa.DictionaryArray.from_arrays(np.zeros(200_000, np.int32), ["x" * 100_000])
    pyarrow.parquet.write_table(pa.table({"a": texts}), path, store_schema=False)


def repeating_ods(path):
    cell = (
        '<table:table-cell table:number-columns-repeated="9000" office:value-type="float" office:value="1"/>'
    )
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(
            "content.xml", f'<table:table><table:table-row table:number-rows-repeated="900000">{cell}'
        )


def long_stata(path):
    X.to_stata(path, write_index=False, version=118)
    path.write_bytes(
        path.read_bytes().replace(
            b"<N>" + (300).to_bytes(8, "little"), b"<N>" + (10**9).to_bytes(8, "little")
        )
    )


@pytest.mark.parametrize(
    "name, write",
    [
        ("t.arff", sparse_arff),
        ("t.parquet", repeating_parquet),
        ("t.ods", repeating_ods),
        ("t.dta", long_stata),
    ],
)
def test_a_small_file_that_stands_for_a_huge_table_is_refused(name, write):
    write(Path(name))
    with pytest.raises(BadInput, match="the limit"):
        read_table(Path(name), ReadOptions())


def test_retraining_and_actions_have_limits():
    Path("c.yaml").write_text("retrain: 100000")
    assert "past the limit of 1,000" in refused(*EXPLAIN, "--constraints", "c.yaml")
    assert "past the limit of 1,000,000" in refused(*EXPLAIN, "--action", "wait=99999999999:age=1")
