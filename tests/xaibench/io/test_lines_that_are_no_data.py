"""A line of units or of subtotals is told from a row of data."""

from pathlib import Path

import pytest

from xaibench.io.tables.options import ReadOptions
from xaibench.io.tables.reader import read_table

DATA = ["north,1,2", "south,3,5", "north,4,1", "south,2,2", "north,6,3"]


def read(*lines):
    Path("t.csv").write_text("\n".join(["region,a,b", *lines]), "utf-8")
    return read_table(Path("t.csv"), ReadOptions())


@pytest.mark.parametrize(
    ("first", "last", "is_skipped"),
    [
        ("-,-,-", "south,1,1", True),
        (",-,-", "south,1,1", True),
        (",-,-", "south,1,", True),
        ("west,-,-", "south,1,1", False),
        ("-,-,7", "south,1,1", False),
        ("-,-,-", "south,-,1", False),
        (",kg,m", "south,1,1", True),
    ],
)
def test_a_first_line_of_dashes_is_one_of_units_unless_other_rows_have_dashes(first, last, is_skipped):
    table = read(first, *DATA, last)
    assert len(table.frame) == (6 if is_skipped else 7)


def test_a_dash_above_a_single_column_of_numbers_is_a_gap():
    table = read("-,-,-", *["north,flat,2", "south,house,3"] * 3)
    assert len(table.frame) == 7


@pytest.mark.parametrize("label", ["Subtotal", "SUBTOTAL", "Zwischensumme"])
def test_a_subtotal_among_the_rows_is_skipped(label):
    table = read(*DATA[:2], f"{label},4,7", *DATA[2:])
    assert table.frame.a.tolist() == [1, 3, 4, 2, 6]
