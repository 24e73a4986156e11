"""A small file may unfold into a large table. Each format is measured by what it unfolds to."""

import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from optional import optional
from xaibench.errors import BadInput
from xaibench.io.tables import limits
from xaibench.io.tables.layout import SAMPLED_ROWS
from xaibench.io.tables.options import ReadOptions
from xaibench.io.tables.reader import read_table

pyreadstat = optional("pyreadstat")
TABLE = pd.DataFrame({"a": np.arange(30) % 7 + 0.5, "b": np.arange(30) % 4 + 0.5})


def read(name):
    return read_table(Path(name), ReadOptions()).frame


def write_sparse_arff(name):
    head = ["% no row", "@relation r", "@attribute a real", "@ATTRIBUTE b real", "", "@data"]
    Path(name).write_bytes("\r".join(head + [" {0 1.5}"] * 30).encode())


WRITERS = {
    "t.parquet": lambda name: TABLE.to_parquet(name),
    "lists.parquet": lambda name: TABLE[:10].assign(b=[[1] * 5] * 10).to_parquet(name, row_group_size=4),
    "t.arff": write_sparse_arff,
    "t.dta": lambda name: TABLE.to_stata(name, write_index=False),
    "t.sav": lambda name: pyreadstat.write_sav(TABLE, name),
    "t.xpt": lambda name: pyreadstat.write_xport(TABLE, name),
}


@pytest.mark.parametrize("name", WRITERS)
def test_a_file_of_sixty_values_is_read_whole_or_refused(name, monkeypatch):
    WRITERS[name](name)
    whole = read(name)
    monkeypatch.setattr(limits, "MAX_CELLS", 60)
    pd.testing.assert_frame_equal(read(name), whole)
    monkeypatch.setattr(limits, "MAX_CELLS", 59)
    with pytest.raises(BadInput, match="59 cells"):
        read(name)


@pytest.mark.parametrize("cell", ["x" * 100, ["x" * 100]], ids=["text", "list"])
def test_a_text_that_parquet_stores_once_counts_in_every_row(cell, monkeypatch):
    pd.DataFrame({"remark": [cell] * 1000, "a": 0.5}).to_parquet("t.parquet")
    monkeypatch.setattr(limits, "MAX_BYTES", 120_000)
    assert len(read("t.parquet")) == 1000
    monkeypatch.setattr(limits, "MAX_BYTES", 104_000)  # the texts take 100,000, and the numbers 8,000
    with pytest.raises(BadInput, match="104,000 bytes"):
        read("t.parquet")


def cells(n, is_filled=True):
    value = 'office:value-type="float" office:value="1.5"' if is_filled else ""
    return f'<table:table-cell table:number-columns-repeated="{n}" {value}/>'


def rows(n, content):
    return f'<table:table-row table:number-rows-repeated="{n}">{content}</table:table-row>'


def write_sheets(*sheets):
    pd.DataFrame().to_excel("empty.ods")
    tables = "".join(
        f'<table:table table:name="s{i}">{sheet}</table:table>' for i, sheet in enumerate(sheets)
    )
    with zipfile.ZipFile("empty.ods") as empty, zipfile.ZipFile("t.ods", "w") as book:
        for name in empty.namelist():
            content = empty.read(name).decode()
            if name == "content.xml":
                start = content.partition("<office:spreadsheet>")[0]
                end = content.partition("</office:spreadsheet>")[2]
                content = f"{start}<office:spreadsheet>{tables}</office:spreadsheet>{end}"
            book.writestr(name, content)


TALL = rows(SAMPLED_ROWS + 100, cells(2))
"""With room for titles above a header, it counts as 100 rows of two cells."""
SHEETS = {
    "repeated rows": ([rows(SAMPLED_ROWS + 600, cells(2))], False),
    "repeated cells": ([rows(SAMPLED_ROWS + 100, cells(11))], False),
    "a far value": ([TALL + rows(600, cells(2, False)) + rows(1, cells(2))], False),
    "a wide first row": ([rows(1, cells(10, False) + cells(1)) + TALL], False),
    "a large first sheet": ([TALL * 6 + rows(600, cells(2)), TALL], False),
    "a large last sheet": ([TALL, rows(SAMPLED_ROWS + 600, cells(2))], False),
    "empty rows below": ([TALL + rows(5000, cells(2, False))], True),
    "empty cells beside": ([rows(SAMPLED_ROWS + 100, cells(2) + cells(500, False))], True),
    "many rows that are written out": ([rows(1, cells(2)) * (SAMPLED_ROWS + 100)], True),
    "many small sheets": ([TALL] * 8, True),
    "a wide sheet and a tall one": ([rows(3, cells(50)), TALL], True),
}


@pytest.mark.parametrize(("sheets", "fits"), SHEETS.values(), ids=SHEETS)
def test_an_open_document_sheet_is_measured_up_to_its_last_value(sheets, fits, monkeypatch):
    write_sheets(*sheets)
    monkeypatch.setattr(limits, "MAX_CELLS", 1000)
    options = ReadOptions(header=False)
    if fits:
        assert (read_table(Path("t.ods"), options).frame == 1.5).all(axis=None)
    else:
        with pytest.raises(BadInput, match="1,000 cells"):
            read_table(Path("t.ods"), options)
