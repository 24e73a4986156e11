"""Tables as people save them give the clean file's table, or a message that names the cause."""

import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from xaibench.errors import BadInput
from xaibench.io.tables import limits
from xaibench.io.tables.options import ReadOptions
from xaibench.io.tables.reader import read_table

CLEAN = pd.DataFrame(
    {
        "amount": [1200, 950, 15000, 30] * 6,
        "rate": [1.5, np.nan, 0.25, 12.0] * 6,
        "city": ["Köln", "None", "a; b, c", "NA"] * 6,
        "y": ["no", "yes"] * 12,
    }
)
TEXT = CLEAN.to_csv(index=False)
EUROPEAN = CLEAN.to_csv(index=False, sep=";", decimal=",")


def read(content, name="table.csv", **options):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return read_table(Path(name), ReadOptions(**options))


SAVED = {
    "clean": TEXT,
    "semicolons": EUROPEAN,
    "tabs": CLEAN.to_csv(index=False, sep="\t"),
    "bom": TEXT.encode("utf-8-sig"),
    "utf-16": CLEAN.to_csv(index=False, sep="\t").encode("utf-16"),
    "windows": EUROPEAN.replace("\n", "\r\n").encode("cp1252"),
    "gzip": gzip.compress(TEXT.encode()),
    "blank lines": "\n" + TEXT.replace("\n", "\n\n,,,\n"),
    "title rows": "Loans;;;\nExported today;;;\n\n" + EUROPEAN,
    "excel's hint": "sep=;\n" + EUROPEAN,
    "spaces": CLEAN.to_csv(index=False, sep="\t").replace("\t", " \t "),
    "thousands": CLEAN.assign(amount=CLEAN.amount.map("{:,}".format)).to_csv(index=False),
    "european thousands": EUROPEAN.replace("1200", "1.200").replace("15000", "15.000"),
    "currency": CLEAN.assign(amount=CLEAN.amount.map("${}".format)).to_csv(index=False),
    "NA": CLEAN.to_csv(index=False, na_rep="NA"),
    "question marks": CLEAN.to_csv(index=False, na_rep="?"),
    "index": CLEAN.to_csv(),
    "id": CLEAN.assign(customer_id=range(500, 524), ref=[f"r{i}" for i in range(24)]).to_csv(index=False),
    "dates": CLEAN.assign(a="2024-01-31", b="31.01.2024", c="Jan 3, 2024").to_csv(index=False),
    "totals": TEXT + "Total,82.5,,\n",
    "trailing delimiter": TEXT.replace("\n", ",\n"),
}


@pytest.mark.parametrize("form", SAVED)
def test_text_files(form):
    pd.testing.assert_frame_equal(read(SAVED[form]).frame, CLEAN)


def test_parquet_excel_and_arff():
    CLEAN.to_excel("book.xlsx", index=False, startrow=2)
    head = "@relation t\n@attribute amount numeric\n@attribute rate real\n@attribute city string\n"
    body = CLEAN.assign(city="'" + CLEAN.city + "'").to_csv(index=False, header=False, na_rep="?")
    arff = head + "@attribute y {no,yes}\n@data\n" + body.replace('"', "")
    for name, content in (
        ("t.parquet", CLEAN.to_parquet()),
        ("t.xlsx", Path("book.xlsx").read_bytes()),
        ("t.arff", arff),
    ):
        pd.testing.assert_frame_equal(read(content, name).frame, CLEAN)


def test_what_is_left_out_is_reported_and_can_be_overridden():
    text = CLEAN.assign(id=range(24), day="1970-01-11", zip=[10115, 20095] * 12).to_csv(index=False)
    table = read(text)
    assert [table.kinds[name] for name in ("id", "day", "zip")] == ["id", "date", "integer"]
    assert sum("left out" in note for note in table.notes) == 2
    table = read(text, types={"id": "number", "day": "number", "zip": "category", "city": "ignore"})
    assert (table.frame.day[0], table.frame.id[5], table.kinds["zip"]) == (10, 5, "category")
    assert "city" not in table.frame


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("a,b\n", "no rows"),
        (TEXT + "1,2\n", "line 26: 2 cells"),
        (TEXT + "1,2,3,4,5\n", "line 26: 5 cells"),
        ("a,b,a\n1,2,3\n", "more than one column named 'a'"),
        (TEXT + "12o0,1,x,no\n", "line 26, column 'amount': '12o0' is not a number"),
        (TEXT + '1,1,"x,no\n', "quotation mark"),
        ("a;b\n1.234;x\n2.345;y\n", "could be 1.234 or 1234"),
        ("a;b\n1.5;x\n2,5;y\n", "decimal mark"),
        ("a,b\n1e999,x\n2,y\n", "too large"),
        (gzip.compress(TEXT.encode(), mtime=0)[:-20], "damaged"),
        (b"PAR1 and then nothing", "damaged"),
        (bytes(range(256)) * 3, "not text"),
    ],
)
def test_bad_files(content, message):
    with pytest.raises(BadInput, match=message):
        read(content)


def test_levels_that_differ_only_in_case_are_pointed_out():
    assert "kept 'no' and 'No' as different levels of 'y'" in read(TEXT + "1,1,x,No\n").notes


def test_an_option_settles_an_ambiguous_number():
    assert [read("a;b\n1.234;x\n2.345;y\n", decimal=mark).frame.a[0] for mark in ".,"] == [1.234, 1234]


def test_limits(monkeypatch):
    with pytest.raises(BadInput, match="10,000 columns"):
        read(",".join(map(str, range(10_001))) + "\n")
    monkeypatch.setattr(limits, "MAX_BYTES", 5000)
    with pytest.raises(BadInput, match="5,000 bytes"):
        read(gzip.compress(TEXT.encode() * 100))


WORDS = st.text(st.sampled_from(list("abÄé;,\"'\t |")), max_size=5).map(lambda inner: f"x{inner}z")


@settings(max_examples=200)
@given(
    rows=st.lists(
        st.tuples(st.integers(-(10**9), 10**9), st.integers(-(10**7), 10**7), WORDS), min_size=2, max_size=12
    ),
    style=st.sampled_from([(",", "."), (";", ","), (";", "."), ("\t", "."), ("\t", ","), (",", ",")]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    newline=st.sampled_from(["\n", "\r\n"]),
)
def test_any_table_survives_any_way_of_saving(rows, style, encoding, newline):
    table = pd.DataFrame([(2 * a, b / 100 + 0.005, c) for a, b, c in rows], columns=["n", "x", "word"]).round(
        3
    )
    text = table.to_csv(
        index=False, sep=style[0], decimal=style[1], lineterminator=newline, float_format="%.4f"
    )
    pd.testing.assert_frame_equal(read(text.encode(encoding)).frame, table)


@settings(max_examples=300)
@given(st.text(st.sampled_from(list('ab1.,;"\n\n \t-e%')), max_size=40))
def test_any_text_gives_a_table_or_a_message(text):
    try:
        assert len(read(text).kinds) > 0
    except BadInput as error:
        assert "table.csv" in str(error)
