"""What is filled in when the results of release 1 are read."""

import json
from pathlib import Path

import pandas as pd
import pytest

from xaibench import migrations
from xaibench.errors import BadInput

FOLDER = Path(__file__).with_name("stored") / "old_study"


@pytest.fixture
def stored():
    return json.loads((FOLDER / "manifest.json").read_text())


@pytest.mark.parametrize("name", ["baycon", "exact", "baycon_core:BayCon", "baycon_core:Exact", "mine:Mine"])
def test_only_our_methods_lose_the_parameter_enumeration(name):
    params = {"enumeration": 5, "max_results": 3}
    expected = params if name == "mine:Mine" else {"max_results": 3}
    assert migrations.method_params(name, params) == expected


@pytest.mark.parametrize(
    ("result", "cost", "merit"),
    [({"best_score": 0.75}, 0.25, 0.75), ({"best_score": 0.75, "best_cost": 3, "merit": 0.1}, 3, 0.1)],
)
def test_the_papers_cost_stands_in_only_where_none_is_stored(result, cost, merit):
    record = migrations.job_result(result)
    table = migrations.table(pd.DataFrame([result]), "runs.csv", {"config": {"seed": [0]}})
    assert (record["best_cost"], record["merit"]) == (cost, merit)
    assert (table.best_cost[0], table.merit[0]) == (cost, merit)


@pytest.mark.parametrize("name", ["runs.csv", "candidates.csv"])
def test_a_table_without_seeds_gets_that_of_its_run(name):
    table, run = pd.DataFrame({"best_score": [0.5]}), {"config": {"seed": [7]}}
    assert migrations.table(table, name, run).seed.tolist() == [7]
    assert migrations.table(table.assign(seed=8), name, run).seed.tolist() == [8]


def test_a_method_goes_by_its_label_if_it_has_one(stored):
    stored["config"]["counterfactuals"]["methods"][0]["label"] = "brute"
    methods = migrations.manifest(stored, FOLDER)["variants"]["method"]
    assert {label: spec["family"] for label, spec in methods.items()} == {
        "brute": "brute",
        "baycon_paper": "baycon_paper",
        "moc": "moc",
    }


def test_a_run_without_counterfactuals_is_no_study_of_baycon(stored):
    stored["config"]["counterfactuals"] = None
    manifest = migrations.manifest(stored, FOLDER)
    assert manifest["studies"] == []
    assert manifest["variants"] == {"model": {}, "method": {}}


def test_runs_differ_in_their_plan_if_their_configs_or_their_data_do(stored):
    other_seed = stored | {"config": stored["config"] | {"seed": 1}}
    other_data = stored | {"dataset": stored["dataset"] | {"checksum": "0"}}
    plans = {migrations.manifest(one, FOLDER)["plan"] for one in (stored, other_seed, other_data)}
    assert len(plans) == 3


def test_what_a_later_format_stored_is_kept(stored):
    config = stored["config"] | {"study": "baycon", "seed": [1, 2]}
    later = stored | {"format_version": 2, "config": config, "left_out": ["dice"]}
    manifest = migrations.manifest(later, FOLDER)
    assert manifest["left_out"] == ["dice"]
    assert manifest["studies"] == ["baycon"]
    assert manifest["config"]["seed"] == [1, 2]
    assert "caution" not in manifest


@pytest.mark.parametrize(
    ("name", "keys"),
    [
        ("runs.csv", ["model", "method", "row", "target", "repeat"]),
        ("xrf_runs.csv", ["solver", "similarity", "normalization", "n_estimators", "repeat"]),
        ("grid_search.csv", ["step", "similarity", "normalization", "max_depth", "mating_probability"]),
    ],
)
def test_jobs_that_differ_in_one_setting_all_count_and_none_may_be_missing(name, keys):
    first = dict.fromkeys(keys, 0)
    table = pd.DataFrame([first, *(first | {key: 1} for key in keys)])
    run = {"format_version": 1, "jobs": {"done": 5, "failed": 1}}
    migrations.check_all_jobs_show({name: table}, run, FOLDER)
    migrations.check_all_jobs_show({name: table[1:]}, run | {"format_version": 2}, FOLDER)
    with pytest.raises(BadInput, match="counts 6 jobs, and the tables hold 5"):
        migrations.check_all_jobs_show({name: table[1:]}, run, FOLDER)
