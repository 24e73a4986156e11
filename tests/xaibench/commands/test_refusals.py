"""Flags and configs that make no sense together are refused, with their cause."""

import json

import numpy as np
import pandas as pd
import pytest

from program import bench, refused, write_config
from samples import loan_margin, loans

X = loans()
CLASSES, NUMBER = "t.csv --target good --model linear", "n.csv --target margin --model linear"


@pytest.fixture(autouse=True)
def tables(in_an_empty_folder):
    noisy = loan_margin(X) + np.random.default_rng(0).normal(0, 5, len(X))
    X.assign(good=np.where(noisy > 0, "yes", "no")).to_csv("t.csv", index=False)
    X.assign(margin=noisy.round(1)).to_csv("n.csv", index=False)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (f"audit {CLASSES}", "with --to or --shift"),
        (f"audit {NUMBER} --to 10 --jobs 1", "one range for all rows: --to 10.. or --to ..10"),
        (f"audit {CLASSES} --to yes --by housing:1,2 --jobs 1", "the column holds text"),
        (f"explain {CLASSES} --row 0 --shift 5", "--shift is for a model that predicts a number"),
        (f"explain {NUMBER} --row 0 --shift 5 --to 3", "stands in place of --to"),
        (f"explain {CLASSES} --row 0 --aim 0.8", "--aim needs a classifier, and a class in --to"),
        (f"explain {NUMBER} --row 0 --to 3 --probability 0.8", "--probability needs a classifier"),
        (f"explain {CLASSES} --row 0 --to yes --aim 0.8 --probability 0.7", "--aim cannot go with"),
        (f"explain {CLASSES} --row 0 --to yes --to no", "all of the model's classes"),
        (f"explain {CLASSES} --row 0 --step age=2 --step age=3", "once a column"),
        ("explain diabetes --target age --row 0", "The target of diabetes is 'class'"),
        ("fit n.csv --target margin --rising income=yes", "can name no class"),
        ("fit t.csv --target good --rising income --falling income", "both rise and fall"),
        ("fit t.csv --target good --rising income=yes --rising income=no", "both rise and fall"),
    ],
)
def test_flags(command, message):
    assert message in refused(*command.split())


def test_a_direction_that_ruins_the_forest():
    X.assign(good=X.income.between(35, 75)).to_csv("t.csv", index=False)
    assert "do not move in one direction" in refused(
        *["fit", "t.csv", "--target", "good", "--rising", "income", "--trees", "10"]
    )


def test_too_many_groups():
    rows = pd.read_csv("t.csv").assign(town=[f"town {i % 60}" for i in range(len(X))])
    rows.to_csv("rows.csv", index=False)
    assert "has 60 groups" in refused(
        *f"audit {CLASSES} --to yes --rows-from rows.csv --by town --jobs 1".split()
    )


@pytest.mark.parametrize(
    ("section", "message"),
    [
        ({"targets": [{"shift": 0}]}, "asks for nothing"),
        ({"metrics": ["statistics:mean"]}, "a second column named 'mean'"),
        (
            {
                "methods": [
                    {"name": "moc", "label": "a (x=1)"},
                    {"name": "moc", "label": "a", "sweep": {"x": [1]}},
                ]
            },
            "listed twice",
        ),
    ],
)
def test_configs(section, message):
    assert message in refused("run", write_config("c.yaml", dataset="diabetes", counterfactuals=section))


@pytest.mark.parametrize(("optional", "message"), [(False, "needs the package"), (True, "No method is left")])
def test_a_method_that_is_not_installed(monkeypatch, optional, message):
    monkeypatch.setattr("xaibench.methods.peers.dice.Dice.requires", "no_such_package")
    section = {"methods": [{"name": "dice", "optional": optional}]}
    assert message in refused("run", write_config("c.yaml", dataset="diabetes", counterfactuals=section))


@pytest.mark.parametrize(("flag", "value"), [("--shift", 7), ("--shift", -7), ("--to", 60), ("--to", -40)])
def test_a_shift_or_a_value_is_just_reached_from_either_side(flag, value):
    (found,) = json.loads(bench(*f"explain {NUMBER} --row 0 --json --prove {flag}={value}".split()).stdout)
    wanted = found["prediction"] * (flag == "--shift") + value
    past = (found["counterfactuals"][0]["prediction"] - wanted) * np.sign(value)
    assert 0 <= past < 1.1


@pytest.mark.parametrize(("flags", "separator"), [("--delimiter tab", "\t"), ("--delimiter space", " ")])
def test_a_table_without_a_header_and_with_a_named_delimiter(flags, separator):
    pd.read_csv("t.csv").to_csv("bare.txt", sep=separator, header=False, index=False)
    said = bench(*f"init bare.txt --no-header --target column_5 {flags}".split()).stderr
    assert "Read 300 rows and 4 features" in said


def test_a_config_takes_a_shift_and_several_classes():
    for dataset, target, shown in (
        ({"path": "n.csv", "target": "margin"}, {"shift": 7}, "shift 7"),
        ("iris", {"any_of": ["Iris-versicolor", "Iris-virginica"]}, "any of Iris-versicolor, Iris-virginica"),
    ):
        section = {"models": ["linear"], "instances": {"rows": [0]}, "targets": [target]}
        bench("run", write_config("c.yaml", dataset=dataset, counterfactuals=section), "--jobs", 1)
        (run,) = pd.read_csv("results/c/runs.csv").itertuples()
        best = pd.read_csv("results/c/counterfactuals.csv").prediction[0]
        assert (run.target, run.status) == (shown, "found")
        assert best in target["any_of"] if "any_of" in target else 7 <= best - run.prediction < 8.1


def test_a_config_that_names_a_leaking_column_keeps_it():
    table = pd.read_csv("t.csv")
    table.assign(paid=(table.good == "yes") * 1).to_csv("t.csv", index=False)
    for constraints, is_left_out in (
        ({}, True),
        ({"immutable": ["paid"]}, False),
        ({"rules": ["paid >= 0"]}, False),
    ):
        config = write_config(
            "c.yaml",
            dataset={"path": "t.csv", "target": "good"},
            counterfactuals={"constraints": constraints},
        )
        assert ("left out 'paid'" in bench("run", config, "--dry-run").stderr) is is_left_out
