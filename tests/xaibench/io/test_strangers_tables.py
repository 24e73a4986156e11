"""Tables from other programs, and columns or lines that are not what they seem."""

import bz2
import io
import json
import lzma
import pickle
import re
import sqlite3
import subprocess
import sys
import zipfile
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
import xlwt
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from optional import optional
from program import COMMAND, bench, refused
from samples import loan_margin, loans
from xaibench.data.leaks import copies_of_target
from xaibench.errors import BadInput
from xaibench.io.tables.options import ReadOptions
from xaibench.io.tables.reader import read_table

pyreadstat = optional("pyreadstat")
X = loans()
Y = (loan_margin(X) > 0).astype(int)
RNG = np.random.default_rng(0)
SMALL = pd.DataFrame(
    {"pay": [0, 2.5, np.nan, -1], "city": ["Köln", "Bonn", "Ulm", "Bonn"], "sex": [1.0, 2, 2, 1]}
)


def read(name, **options):
    return read_table(Path(name), ReadOptions(**options))


def read_frame(table, **options):
    table.to_csv("t.csv", index=False)
    return read("t.csv", **options)


@pytest.mark.parametrize("version", [114, 117, 118, 119])
def test_stata_gives_labels_where_every_code_has_one(version):
    table = SMALL.assign(
        sex=[1, 2, 2, 1], age=[30, 99, 41, 52], twice=[1, 2, 3, 1], day=pd.Timestamp("2020-01-31")
    )
    labels = {"sex": {1: "m", 2: "f"}, "age": {99: "refused"}}
    table.to_stata("t.dta", write_index=False, version=version, value_labels=labels)
    found = read("t.dta")
    expected = table.drop(columns="day").assign(sex=pd.Categorical(list("mffm"), ["m", "f"], ordered=True))
    pd.testing.assert_frame_equal(found.frame, expected, check_dtype=False)
    assert (found.kinds["day"], found.kinds["sex"], found.kinds["age"]) == ("date", "category", "integer")
    assert re.search("'age' as numbers.*labels of 'sex'", " ".join(found.notes))
    assert read("t.dta", types={"sex": "number"}).frame.sex.tolist() == [1, 2, 2, 1]


@pytest.mark.parametrize(
    ("labels", "levels"),
    [(["2011", "2010"], [2011, 2010]), (["True", "False"], [True, False]), ([" b", "é "], ["b", "é"])],
)
@pytest.mark.parametrize("last", [1, np.nan])
def test_labels_that_read_as_numbers_or_truth_values_keep_their_values_and_order(labels, levels, last):
    table = SMALL.assign(kind=[1, 2, 2, last])
    pyreadstat.write_sav(table, "t.sav", variable_value_labels={"kind": dict(enumerate(labels, 1))})
    kind = read("t.sav").frame.kind
    assert kind.cat.categories.tolist() == levels
    assert kind.cat.codes.tolist() == [0, 1, 1, 0 if last == 1 else -1]


def test_spss_and_sas_transport():
    pyreadstat.write_sav(SMALL, "t.sav", variable_value_labels={"sex": {1: "m", 2: "f"}})
    pd.testing.assert_frame_equal(
        read("t.sav").frame,
        SMALL.assign(sex=pd.Categorical(list("mffm"), ["m", "f"], ordered=True)),
        check_dtype=False,
    )
    table = SMALL.assign(day=[0.0, 366, 9000, 9001])
    pyreadstat.write_xport(table, "t.xpt", file_format_version=5, variable_format={"day": "DATE9."})
    found = read("t.xpt", encoding="utf-8", types={"day": "number"})
    pd.testing.assert_frame_equal(found.frame, table.assign(day=table.day - 3653), check_dtype=False)
    assert found.frame.pay[0] == 0


def written(write):
    buffer = io.BytesIO()
    write(buffer)
    return buffer.getvalue()


def database():
    with sqlite3.connect(":memory:") as connection:
        X.to_sql("loans", connection)
        return connection.serialize()


@pytest.mark.parametrize(
    "content",
    [
        pickle.dumps(X),
        bz2.compress(X.to_csv().encode()),
        lzma.compress(X.to_csv().encode()),
        written(X.to_feather),
        written(lambda file: np.save(file, X.debt.to_numpy())),
        database(),
        written(X.to_stata)[:200],
        bytes(12) + b"\xc2\xea\x81\x60" + RNG.bytes(500),
    ],
    ids=["pickle", "bz2", "xz", "feather", "numpy", "sqlite", "cut stata", "damaged sas"],
)
@pytest.mark.parametrize("encoding", [None, "latin-1"])
def test_no_binary_file_is_blamed_on_its_encoding(content, encoding):
    Path("t.bin").write_bytes(content)
    with pytest.raises(BadInput, match=r"binary file|cannot be read as a (Stata|SAS) file") as raised:
        read("t.bin", encoding=encoding)
    assert "encoding" not in str(raised.value)


SPARSE_KEYS = RNG.choice(10**7, len(X), replace=False)
RISING_KEYS = np.cumsum(RNG.integers(1, 4, len(X)))


@pytest.mark.parametrize(
    ("name", "values"),
    [
        *((name, SPARSE_KEYS) for name in ("StaffNumber", "policy_no", "LoanRef", "CUSTNO", "Case #", "key")),
        ("Account Nr.", np.where(X.index == 5, np.nan, SPARSE_KEYS)),
        ("employee", RISING_KEYS),
        ("employee", RISING_KEYS[::-1]),
    ],
)
def test_a_key_is_left_out_unless_its_type_is_set(name, values):
    table = X.assign(**{name: values})
    found = read_frame(table)
    assert list(found.frame) == list(X)
    assert "--type" in found.notes[0]
    assert name in read_frame(table, types={name: "number"}).frame


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("salary", SPARSE_KEYS),
        ("salary", np.sort(SPARSE_KEYS)),
        ("casino", SPARSE_KEYS),
        ("DependentsNumber", X.age // 10),
        ("rank", RNG.permutation(len(X))),
    ],
)
def test_a_quantity_stays_though_it_is_distinct_or_named_like_a_key(name, values):
    found = read_frame(X.assign(**{name: values}))
    assert name in found.frame
    assert not found.notes


@pytest.mark.parametrize(
    "form", ["%d%b%y", "%d%b%Y", "%d%b%Y:%H:%M:%S", "%b%y", "%Y-%b-%d", "%B %dth, %Y", "%d/%b/%y"]
)
def test_dates_with_the_months_name(form):
    days = pd.Timestamp("1970-01-01") + pd.to_timedelta(X.index % 50 * 37, "D")
    for texts in (days.strftime(form), days.strftime(form).str.upper()):
        assert read_frame(X.assign(born=texts)).kinds["born"] == "date"
    if form == "%d%b%Y":
        assert read("t.csv", types={"born": "number"}).frame.born[:2].tolist() == [0, 37]
    assert read_frame(X.assign(code=["MARKET12", "DECK10", "JUNK20"] * 100)).kinds["code"] == "category"


@pytest.mark.parametrize("kind", ["integer", "INTEGER", "integer [0,9]", "real"])
def test_arff_numbers_keep_their_fractions(kind):
    Path("t.arff").write_text(
        f"@relation r\n@attribute 'an integer' {kind}\n@attribute y {{a,b}}\n@data\n0.7,a\n2,b\n"
    )
    assert read("t.arff").frame["an integer"].tolist() == [0.7, 2]


def workbook_with(error, suffix):
    table = X[:30].astype(object)
    table.loc[5, "debt"] = error
    if suffix == "xls":
        book = xlwt.Workbook()
        sheet = book.add_sheet("loans")
        for line, row in enumerate([list(table), *table.to_numpy().tolist()]):
            for position, value in enumerate(row):
                if value == error:
                    sheet.row(line).set_cell_error(position, error.replace("#N/A", "#N/A!"))
                else:
                    sheet.write(line, position, value)
        book.save("t.xls")
    else:
        table.to_excel(f"t.{suffix}", index=False)
    if suffix == "ods":  # as LibreOffice marks such a cell
        with zipfile.ZipFile("t.ods") as archive:
            members = {name: archive.read(name) for name in archive.namelist()}
        marked = b'office:string-value="" calcext:value-type="error" xmlns:calcext="urn:calcext"'
        members["content.xml"], n = re.subn(rb'office:string-value="#[^"]*"', marked, members["content.xml"])
        assert n == 1
        with zipfile.ZipFile("t.ods", "w") as archive:
            for name, content in members.items():
                archive.writestr(name, content)
    return f"t.{suffix}"


@pytest.mark.parametrize("suffix", ["xlsx", "xls", "ods"])
def test_a_workbooks_error_cell_is_named_with_its_line(suffix):
    for error in ("#DIV/0!", "#REF!"):
        name = workbook_with(error, suffix)
        with pytest.raises(BadInput, match=f"line 7, column 'debt': '{error}' is a spreadsheet's error"):
            read(name)
    assert "debt" not in read(name, types={"debt": "ignore"}).frame
    found = read(workbook_with("#N/A", suffix))
    assert found.frame.debt.isna().tolist() == (X.index[:30] == 5).tolist()
    assert "#N/A" in found.notes[0]


def test_copies_of_the_target_are_found_and_strong_features_are_not():
    copies = pd.DataFrame(
        {
            "inverted": 1 - Y,
            "words": Y.map({0: "declined", 1: "approved"}),
            "status": np.where(Y, "paid", RNG.choice(["late", "lost"], len(Y))),
            "nearly": Y.mask(Y.index < 2, 1 - Y),
            "with gaps": Y.mask(Y.index % 3 == 0),
            "only if approved": Y.where(Y == 1),
        }
    )
    others = X.assign(margin=loan_margin(X), noisy=Y.mask(Y.index % 8 == 0, 1 - Y))
    assert list(copies_of_target(copies.join(others), Y, True)) == list(copies)
    price = np.exp(loan_margin(X) / 30)
    table = X.assign(
        log=np.log(price), cents=(100 * price).round(), guess=price * RNG.uniform(0.7, 1.3, len(X))
    )
    assert list(copies_of_target(table, price, False)) == ["log", "cents"]


def test_a_copy_of_the_target_is_left_out_until_its_type_is_set():
    X.assign(flag=Y, y=Y.map({0: "no", 1: "yes"})).to_csv("t.csv", index=False)
    assert "left out 'flag': it looks like 'y'" in bench("init", "t.csv", "--target", "y").stderr
    assert (
        "looks like"
        not in bench("init", "t.csv", "--target", "y", "--out", "u.yaml", "--type", "flag=number").stderr
    )


@pytest.fixture
def strict_model():
    """It takes no gap, and no level that it has not seen."""
    encoder = make_column_transformer((OneHotEncoder(), ["housing"]), remainder="passthrough")
    joblib.dump(make_pipeline(encoder, LogisticRegression(max_iter=999)).fit(X, Y), "m.joblib")
    X.assign(y=Y).to_csv("t.csv", index=False)
    lines = [
        "key,income,debt,age,housing",
        "A,20,30,40,rent",
        "B,-,-,-,-",
        "C,20,30,40,boat",
        "D,,,,",
        "E,25,30,40,own",
    ]
    Path("new.csv").write_text("\n".join(lines))
    return ["t.csv", "--target", "y", "--to", 1, "--model", "m.joblib"]


@pytest.mark.long
def test_empty_and_refused_lines_get_no_decision_and_the_others_do(strict_model):
    flags = [*strict_model, "--rows-from", "new.csv", "--id", "key"]
    said = bench("explain", *flags, "--csv", "out.csv", "--plot", "out.png", status=1).stdout
    assert "Row 1 (B) gets no decision. It has no values." in said
    assert re.search(r"Row 2 \(C\) gets no decision.*boat", said)
    statuses = ["found", "failed", "failed", "failed", "found"]
    assert pd.read_csv("out.csv").drop_duplicates("row").status.tolist() == statuses
    answers = json.loads(bench("explain", *flags, "--json", "--jobs", 2, status=1).stdout)
    assert [one["status"] for one in answers] == statuses
    assert [one["prediction"] for one in answers] == [0, None, None, None, 0]
    bench("audit", *flags, "--jobs", 1, status=1)
    audited = pd.read_csv("audit/answers.csv")
    assert audited.status.tolist() == statuses
    assert audited.prediction.isna().tolist() == [False, True, True, True, False]
    assert "Row 2 (C) gets no decision" in refused("explain", *flags, "--row", 2)


def test_rows_of_the_table_itself_that_the_model_refuses_are_left_out(strict_model):
    table = X.assign(y=Y, debt=X.debt.mask(X.index % 4 == 0), housing=X.housing.mask(X.index == 7, "boat"))
    table.to_csv("t.csv", index=False)
    result = bench("explain", *strict_model, "--row", "5-8", "--json", status=1)
    assert "It refuses 76 of the table's rows" in result.stderr
    assert [one["status"] == "failed" for one in json.loads(result.stdout)] == [False, False, True, True]


def test_a_model_that_must_hold_says_if_it_takes_columns_by_position():
    numbers = X.drop(columns="housing")
    numbers.assign(y=Y).to_csv("t.csv", index=False)
    joblib.dump(LogisticRegression().fit(numbers.to_numpy(), Y), "old.joblib")
    said = bench("explain", "t.csv", "--target", "y", "--row", 0, "--must-hold", "old.joblib").stderr
    assert "Note on old.joblib: It names no columns" in said


STEPS = """
import ctypes
from helpers.money import margin

def spare(X):
    print("from Python")
    ctypes.CDLL(None).printf(b"from C")
    return X.assign(spare=margin(X))
"""
SAVE = """
import joblib, pandas, skops.io, steps
from sklearn import pipeline, preprocessing, tree
X = pandas.read_csv("t.csv"); y = X.pop("y")
model = pipeline.make_pipeline(preprocessing.FunctionTransformer(steps.spare), tree.DecisionTreeClassifier())
joblib.dump(model.fit(X, y), "m.joblib")
skops.io.dump(model, "m.skops")
"""


@pytest.mark.long
def test_a_pipelines_own_module_is_found_by_every_flag_and_worker_and_its_prints_stay_out_of_json():
    X.drop(columns="housing").assign(y=Y).to_csv("t.csv", index=False)
    Path("steps.py").write_text(STEPS)
    Path("helpers").mkdir()
    Path("helpers/money.py").write_text("def margin(X):\n    return X.income - X.debt\n")
    subprocess.run([sys.executable, "-c", SAVE], check=True, capture_output=True)
    command = [
        COMMAND[0],
        "-P",
        *COMMAND[1:],
    ]  # as the installed `bench`, without the working folder on the path
    flags = (
        "t.csv --target y --to 1 --model m.joblib --must-hold m.skops --trust --jobs 2 --max-model-rows 300"
    )
    done = subprocess.run(
        [*command, "explain", *flags.split(), "--row", "0-3", "--json"], capture_output=True
    )
    assert len(json.loads(done.stdout)) == 4, done.stderr
    assert b"from C" in done.stderr
    done = subprocess.run([*command, "audit", *flags.split(), "--sample", "2"], capture_output=True)
    assert done.returncode == 0, done.stderr


def test_several_outputs_are_bad_input():
    numbers = X.drop(columns="housing")
    numbers.to_csv("t.csv", index=False)
    joblib.dump(LinearRegression().fit(numbers, numbers), "m.joblib")
    assert "3 outputs" in refused("explain", "t.csv", "--row", 0, "--to", 5, "--model", "m.joblib")


@pytest.mark.parametrize("named", [True, False])
def test_a_key_stays_a_feature_for_a_model_that_takes_it(named):
    table = X[["income", "debt"]].assign(StaffNumber=np.arange(len(X)) + 1000)
    table.assign(y=Y).to_csv("t.csv", index=False)
    joblib.dump(LogisticRegression(max_iter=1000).fit(table if named else table.to_numpy(), Y), "m.joblib")
    done = bench("explain", "t.csv", "--target", "y", "--row", 0, "--model", "m.joblib")
    assert "kept 'StaffNumber'" in done.stderr
    assert "  1. " in done.stdout
