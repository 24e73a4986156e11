"""From a command's flags to the table that they name."""

from pathlib import Path

import pandas as pd
import pytest

from xaibench.config.request import TableRequest
from xaibench.data.catalogue import entry_named
from xaibench.data.dataset import load_dataset
from xaibench.data.labels import match_label
from xaibench.data.requested import dataset_spec, on_reading
from xaibench.errors import BadInput


@pytest.mark.parametrize(
    ("flags", "field", "value"),
    [
        ({"task": "regression"}, "task", "regression"),
        ({"delimiter": "|"}, "delimiter", "|"),
        ({"delimiter": "tab"}, "delimiter", "\t"),
        ({"delimiter": "\\t"}, "delimiter", "\t"),
        ({"delimiter": "space"}, "delimiter", " "),
        ({"decimal": ","}, "decimal", ","),
        ({"encoding": "cp1252"}, "encoding", "cp1252"),
        ({"header_line": 3}, "header_line", 3),
        ({"sheet": "loans"}, "sheet", "loans"),
        ({"no_header": True}, "header", False),
        ({"types": ("zip=category",)}, "types", {"zip": "category"}),
    ],
)
def test_each_flag_on_reading_arrives(flags, field, value):
    spec = dataset_spec(TableRequest(data="t.csv", target="y", **flags))
    assert getattr(spec, field) == value


def test_a_file_wins_over_a_named_data_set_but_a_folder_does_not():
    Path("iris").mkdir()
    Path("diabetes").write_text("a,y\n1,2\n")
    assert dataset_spec(TableRequest(data="iris")).name == "iris"
    assert dataset_spec(TableRequest(data="diabetes", target="y")).path == "diabetes"


def test_a_named_data_set_takes_only_its_own_target():
    assert dataset_spec(TableRequest(data="iris", target=entry_named("iris").target)).name == "iris"
    with pytest.raises(BadInput, match="The target of iris is"):
        dataset_spec(TableRequest(data="iris", target="colour"))


def test_a_table_without_a_target_is_read_only_where_none_is_needed_and_has_no_task():
    Path("t.csv").write_text("a,y\n5,no\n7,yes\n")
    with pytest.raises(BadInput, match="--target"):
        dataset_spec(TableRequest(data="t.csv"))
    without = load_dataset(dataset_spec(TableRequest(data="t.csv"), needs_target=False), Path())
    labelled = load_dataset(dataset_spec(TableRequest(data="t.csv", target="y")), Path())
    assert on_reading(without)[0] == "Read 2 rows and 2 features."
    assert on_reading(labelled)[0].endswith("the task is classification.")


def test_a_target_with_value_labels_has_plain_classes():
    table = pd.DataFrame({"pay": [5, 7, 6], "y": [1, 2, 1]})
    table.to_stata("t.dta", write_index=False, value_labels={"y": {1: "no", 2: "yes"}})
    dataset = load_dataset(dataset_spec(TableRequest(data="t.dta", target="y")), Path())
    pd.testing.assert_series_equal(dataset.y, pd.Series(["no", "yes", "no"], dtype=object, name="y"))


@pytest.mark.parametrize(
    ("label", "typed"), [("refus\u00e9", "Refuse\u0301"), ("refuse\u0301", "refus\u00e9")]
)
def test_a_class_may_be_typed_in_another_unicode_form(label, typed):
    assert match_label(typed, ["refuse", label]) == label
