"""Tables as people save them give the clean file's table, or a message that names the cause."""

import gzip
import re
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xlwt
from hypothesis import given, settings, strategies as st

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
    "totals and averages": TEXT + "Total,82.5,,\nAverage,4.6,,\n",
    "repeated column": pd.concat([CLEAN, CLEAN.amount], axis=1).to_csv(index=False),
    "repeated header": TEXT.replace("\n30,", "\namount,rate,city,y\n30,", 1),
    "second header": TEXT.replace(",y\n", ",y\neuros,per cent,name,class\n", 1),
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


def test_old_and_open_workbooks_a_stale_dimension_and_a_chart_sheet():
    CLEAN.to_excel("t.ods", index=False)
    old = xlwt.Workbook()
    sheet = old.add_sheet("data")
    for (row, column), value in np.ndenumerate(np.vstack([CLEAN.columns, CLEAN.astype(object).fillna("")])):
        sheet.write(row, column, value)
    old.save("t.xls")
    CLEAN.to_excel("whole.xlsx", index=False)
    with zipfile.ZipFile("whole.xlsx") as whole, zipfile.ZipFile("stale.xlsx", "w") as stale:
        for name in whole.namelist():
            stale.writestr(
                name, re.sub(rb'<dimension ref="[^"]*"', b'<dimension ref="A1:B3"', whole.read(name))
            )
    book = openpyxl.load_workbook("whole.xlsx")
    book.create_chartsheet("chart", 0).add_chart(openpyxl.chart.BarChart())
    book.save("chart.xlsx")
    for name in ("t.ods", "t.xls", "stale.xlsx", "chart.xlsx"):
        pd.testing.assert_frame_equal(read_table(Path(name), ReadOptions()).frame, CLEAN)


def test_no_header_spaces_and_very_long_cells():
    numbers = CLEAN[["amount", "y"]]
    bare = read(numbers.to_csv(index=False, header=False, sep=" "), header=False).frame
    pd.testing.assert_frame_equal(bare, numbers.set_axis(["column_1", "column_2"], axis=1))
    assert len(read(TEXT.replace("None", "x" * 3_000_000, 1)).frame.city[1]) == 3_000_000


def test_codes_stay_apart_and_typed_files_keep_their_types():
    table = pd.DataFrame({"code": ["007", "7"] * 12, "tags": [[1, 2]] * 24, "rate": np.float32(0.1)})
    typed = read(table.to_parquet(), "t.parquet")
    assert typed.frame[:2].to_dict("list") == {"code": ["007", "7"], "rate": [0.1, 0.1]}
    assert "'tags'" in " ".join(typed.notes)
    tickets = pd.DataFrame(
        {"ticket": [f"QX {i % 40}" if i % 4 == 0 else str(i % 40) for i in range(200)], "y": 1}
    )
    assert read(tickets.to_csv(index=False)).kinds["ticket"] == "category"
    arff = '@relation r\n@attribute seen date "yyyy-MM-dd"\n@attribute x {1,2}\n@data\n2024-01-31,1\n'
    assert read(arff, "t.arff").kinds == {"seen": "date", "x": "category"}


def test_another_encoding_is_named():
    assert "read the text as cp1252" in " ".join(read(SAVED["windows"]).notes)
    assert not read(TEXT).notes[:-1]


def test_a_few_rare_characters_in_utf_8_are_not_read_as_windows_text():
    table = read("a,b,y\n" + "1,炬撮,good\n" * 3 + "2,education,bad\n" * 40)
    assert set(table.frame["b"]) == {"炬撮", "education"}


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
        ("kg,y\n1.250,a\n2.500,a\n1.750,a\n3,b\n4,b\n5,b\n", "could be 1.25 or 1250"),
        ("70,2.5,NA,no\n" + TEXT.partition("\n")[2], "--no-header"),
        ('x,note\n1,a 5" disk\n2,"see above\n3,ok\n4,ok\n', "quotation mark"),
        ("a,b\n1-,x\n2,y\n3,y\n", "'1-' is not a number"),
        ("a;b\n1.5;x\n2,5;y\n", "decimal mark"),
        ("a,b\n1e999,x\n2,y\n", "too large"),
        (gzip.compress(TEXT.encode(), mtime=0)[:-20], "damaged"),
        (b"PAR1 and then nothing", "damaged"),
        (bytes(range(256)) * 3, "binary file of a format that is not read"),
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
