"""What a column is read as: a number, a category with its order, or a key."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest

from optional import optional
from xaibench.errors import BadInput
from xaibench.io.tables.options import ReadOptions
from xaibench.io.tables.reader import read_table

pyreadstat = optional("pyreadstat")


def read(name, target=None, **options):
    return read_table(Path(name), ReadOptions(**options), target)


def from_parquet(values, **options):
    pyarrow.parquet.write_table(pa.table({"a": values, "other": [0.5] * len(values)}), "t.parquet")
    return read("t.parquet", **options)


@pytest.mark.parametrize(
    ("values", "kind", "expected"),
    [
        ([3, 1, 3], "integer", [3, 1, 3]),
        ([3.0, 1.0, 3.0], "integer", [3, 1, 3]),
        ([3, None, 3], "number", [3, np.nan, 3]),
        ([3.0, 1.5, np.nan], "number", [3, 1.5, np.nan]),
        ([-0.0, 1.5, 3.0], "number", [0.0, 1.5, 3]),
    ],
)
def test_a_typed_files_numbers_are_whole_only_without_fractions_and_gaps(values, kind, expected):
    table = from_parquet(values)
    assert table.kinds["a"] == kind
    assert table.frame.a.dtype == np.array(expected).dtype
    assert table.frame.a.to_numpy().tobytes() == np.array(expected).tobytes()  # it tells -0 from 0


@pytest.mark.parametrize(
    "values",
    [[2**53 + 1, 2**53, 2**53], [-(2**53) - 1, 5, 5], pa.array([None] * 3, pa.float64()), [*range(100, 140)]],
    ids=["too long for a float", "and negative", "empty", "a key"],
)
def test_a_typed_files_odd_numbers_are_read_as_their_text_would_be(values):
    typed = from_parquet(values)
    pd.read_parquet("t.parquet").to_csv("t.csv", index=False)
    text = read("t.csv")
    assert typed.kinds == text.kinds
    pd.testing.assert_frame_equal(typed.frame, text.frame)


def test_a_stated_or_declared_type_holds_for_a_typed_files_numbers():
    assert from_parquet([3, 1, 3], types={"a": "category"}).kinds["a"] == "category"
    assert "a" not in from_parquet([3, 1, 3], types={"a": "ignore"}).frame
    pd.DataFrame({"a": pd.Categorical([3, 1, 3])}).to_parquet("t.parquet")
    assert read("t.parquet").kinds["a"] == "category"


def test_text_in_parquet_is_not_taken_for_a_declared_category():
    assert from_parquet(["1.5", "2.5"] * 10).kinds["a"] == "number"


def test_a_typed_files_numbers_can_be_had_as_text_without_their_total():
    pd.DataFrame({"a": [3, 1, 3, 5, 2, 14]}).to_parquet("t.parquet")
    table = read_table(Path("t.parquet"), ReadOptions(), verbatim=["a"])
    assert table.frame.a.tolist() == [3, 1, 3, 5, 2]
    assert table.verbatim["a"].tolist() == ["3", "1", "3", "5", "2"]


def with_labels(codes, labels, **options):
    table = pd.DataFrame({"a": codes, "other": 0.5})
    pyreadstat.write_sav(table, "t.sav", variable_value_labels={"a": labels})
    return read("t.sav", **options)


@pytest.mark.parametrize(
    ("labels", "levels"),
    [
        ({1: "low", 2: "mid", 3: "high", 4: "unused"}, ["low", "mid", "high"]),
        ({1: "low", 2: "low", 3: "high"}, ["low", "high"]),
        ({1: "a", 2: "A", 3: "b"}, ["a", "A", "b"]),
    ],
)
def test_labels_are_ordered_by_their_codes_whichever_row_comes_first(labels, levels):
    column = with_labels([3, 1, 2], labels).frame.a
    assert column.tolist() == [labels[3], labels[1], labels[2]]
    assert column.cat.categories.tolist() == levels


def test_a_labelled_column_that_is_ignored_or_empty_is_left_out():
    labels = {1: "low", 2: "high"}
    assert list(with_labels([1, 2], labels, types={"a": "ignore"}).frame) == ["other"]
    empty = with_labels([np.nan, np.nan], labels)
    assert list(empty.frame) == ["other"]
    assert "label" not in " ".join(empty.notes)


def test_a_transport_file_in_another_encoding_is_read_once_that_is_named():
    pyreadstat.write_xport(pd.DataFrame({"city": ["KXln", "Bonn"]}), "t.xpt")
    Path("t.xpt").write_bytes(Path("t.xpt").read_bytes().replace(b"KXln", "Köln".encode("latin-1")))
    with pytest.raises(BadInput, match="Name its encoding"):
        read("t.xpt")
    assert read("t.xpt", encoding="latin1").frame.city.tolist() == ["Köln", "Bonn"]


def shuffled(values):
    return np.random.default_rng(0).permutation(values)


KEYS = {
    "counts from 0": ({"a": range(20), "b": 0.5}, True),
    "counts from 1": ({"a": range(1, 21), "b": 0.5}, True),
    "counts from 2": ({"a": range(2, 22), "b": 0.5}, False),
    "counts too few rows": ({"a": range(19), "b": 0.5}, False),
    "counts in twos": ({"a": range(0, 40, 2), "b": 0.5}, False),
    "counts in the second column": ({"b": 0.5, "a": range(20)}, False),
    "dense without a repeat": ({"a": shuffled(range(100, 130)), "b": 0.5}, True),
    "too few to expect a repeat": ({"a": shuffled(range(100, 129)), "b": 0.5}, False),
    "dense with one repeat": ({"a": [*range(100, 160), 100], "b": 0.5}, False),
    "dense with a gap": ({"a": [*range(100, 160), None], "b": 0.5}, True),
    "dense with many gaps": ({"a": [*range(100, 190), *[None] * 10], "b": 0.5}, False),
    "dense with fractions": ({"a": np.arange(100, 160) + 0.5, "b": 0.5}, False),
    "the only feature": ({"a": range(100, 160)}, False),
}


@pytest.mark.parametrize(("columns", "is_key"), KEYS.values(), ids=KEYS)
def test_numbers_under_a_plain_name_are_a_key_if_they_count_the_rows_or_were_handed_out(columns, is_key):
    pd.DataFrame(columns).assign(y="yes").to_csv("t.csv", index=False)
    assert (read("t.csv", target="y").kinds["a"] == "id") is is_key


@pytest.mark.parametrize("name", ["Rank", "grid_position", "place", "y"])
def test_neither_a_rank_nor_the_target_is_a_key(name):
    table = pd.DataFrame({"b": 0.5, "c": 1.5, "y": 1}, range(60))
    table[name] = shuffled(range(1, 61))
    table.to_csv("t.csv", index=False)
    assert read("t.csv", target="y").kinds[name] == "integer"


def test_a_name_with_a_separate_accent_is_the_composed_name():
    Path("t.csv").write_text("dure\u0301e,b\n1,2\n", "utf-8")
    assert list(read("t.csv").frame) == ["dur\u00e9e", "b"]
