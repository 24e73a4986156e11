"""Which columns of a user's table are left out or retyped before a model is trained on it."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from xaibench.config.constraints import PresetOrConstraints
from xaibench.config.dataset import DatasetSpec
from xaibench.data.catalogue import entry_named
from xaibench.data.dataset import load_dataset
from xaibench.data.leaks import copies_of_target
from xaibench.data.presets import with_catalogue
from xaibench.data.training_columns import for_training

ROWS = np.arange(120)
Y = pd.Series(ROWS % 2, name="y")
AGE = ROWS // 2 % 7


def loaded(types=None, **columns):
    pd.DataFrame(columns).assign(y=Y).to_csv("t.csv", index=False)
    return load_dataset(DatasetSpec(path="t.csv", target="y", types=types), Path())


def trained_on(dataset, mentioned=()):
    return for_training(dataset, lambda name: name in mentioned)


COLUMNS = {
    "an amount or 0": (Y * (ROWS + 1), True),
    "an amount or a gap": ((Y * (ROWS + 1)).where(Y == 1), True),
    "an amount, or 0 or a gap": ((Y * (ROWS + 1)).mask(ROWS % 4 == 0), True),
    "a remark or a gap": (pd.Series(ROWS).map("remark {}".format).where(Y == 1), True),
    "two numbers": (Y + 1, True),
    "four numbers": (ROWS % 4 + 1, False),
    "six words": (pd.Series(ROWS % 6).map("word {}".format), True),
    "eight words": (pd.Series(ROWS % 8).map("word {}".format), False),
    "wrong in 2 rows of 120": ((Y + 1).mask(ROWS < 2, 2 - Y), True),
    "wrong in 4 rows of 120": ((Y + 1).mask(ROWS < 4, 2 - Y), False),
    "filled in for 20 rows": ((Y + 1).where(ROWS < 20), True),
    "filled in for 19 rows": ((Y + 1).where(ROWS < 19), False),
}


@pytest.mark.parametrize(("values", "is_copy"), COLUMNS.values(), ids=COLUMNS)
def test_a_column_gives_the_class_away_by_few_levels_or_by_being_filled_in(values, is_copy):
    copies = copies_of_target(pd.DataFrame({"a": values}), Y, classifies=True)
    assert list(copies) == (["a"] if is_copy else [])


def test_a_gap_may_stand_for_one_of_three_classes():
    y = pd.Series(ROWS % 3)
    table = pd.DataFrame({"a": y.map({0: "paid", 1: "late"}).mask(ROWS > 26)})
    assert list(copies_of_target(table[:27], y[:27], classifies=True)) == ["a"]


def test_levels_with_under_three_rows_each_may_tell_the_class_by_chance():
    y = pd.Series(ROWS % 4)
    table = pd.DataFrame({"a": pd.Series(ROWS % 8).map("word {}".format)})
    assert list(copies_of_target(table[:24], y[:24], classifies=True)) == ["a"]
    assert list(copies_of_target(table[:23], y[:23], classifies=True)) == []


@pytest.mark.parametrize(("copy", "kind"), [(Y + 1, "number"), (Y.map({0: "late", 1: "paid"}), "category")])
def test_a_copy_is_left_out_with_the_flag_that_keeps_it(copy, kind):
    dataset = trained_on(loaded(age=AGE, status=copy))
    assert list(dataset.X) == ["age"]
    assert dataset.kinds["status"] == "it gives the target away"
    assert f"--type status={kind} keeps it" in dataset.notes[-1]
    assert "status" in trained_on(loaded({"status": kind}, age=AGE, status=copy)).X


def test_a_copy_stays_if_it_is_mentioned_or_the_last_column_or_in_the_catalogue():
    dataset = loaded(status=Y + 1, flag=Y)
    assert list(trained_on(dataset).X) == ["flag"]
    assert list(trained_on(dataset, mentioned=["status"]).X) == ["status"]
    assert list(trained_on(replace(dataset, entry=entry_named("iris"))).X) == ["status", "flag"]


def test_a_number_that_ranks_the_rows_as_a_regression_target_does_is_left_out():
    dataset = loaded(age=AGE, price=ROWS + 0.5)
    dataset = replace(dataset, y=dataset.X.price**2, task="regression")
    assert list(trained_on(dataset).X) == ["age"]


def test_a_postal_code_becomes_a_category_once_unless_its_type_is_stated():
    columns = {"job": np.where(AGE > 3, "cook", "clerk"), "zip": ROWS % 5 + 10115}
    dataset = trained_on(loaded(**columns))
    assert dataset.categorical == ["job", "zip"]
    assert dataset.kinds["zip"] == "category"
    assert trained_on(dataset).notes == dataset.notes
    assert trained_on(loaded({"zip": "number"}, **columns)).categorical == ["job"]


def test_a_postal_code_that_gives_the_class_away_is_just_left_out():
    dataset = trained_on(loaded(age=AGE, zip=Y + 10115))
    assert (list(dataset.X), dataset.categorical) == (["age"], [])


@pytest.mark.parametrize(
    ("kind", "stated", "special"),
    [
        ("number", {}, {"age": []}),
        ("category", {}, {}),
        ("ignore", {}, {}),
        ("number", {"infer": False}, {}),
        ("number", {"special": {"age": [6]}}, {"age": [6]}),
    ],
)
def test_a_column_that_is_stated_to_hold_numbers_has_only_stated_codes(kind, stated, special):
    dataset = loaded({"age": kind, "y": "number"}, age=AGE, kids=ROWS % 3)
    assert with_catalogue(PresetOrConstraints(**stated), dataset).special == special
