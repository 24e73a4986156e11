"""The jobs that a config becomes, and the published results that stand in for them."""

import json
import lzma
from pathlib import Path

import numpy as np
import pytest

from samples import loan_margin, loans
from xaibench.config.schema import Config
from xaibench.errors import BadInput
from xaibench.experiments import make_experiment
from xaibench.experiments.counterfactual.published import Published
from xaibench.running.jobs import Record

MINE = """
class Still:
    def __init__(self, model, X_train, must_hold=()):
        self.must_hold = must_hold

    def explain(self, row, target):
        return row

class Reads(Still):
    reads_the_model = True

class Uninstalled(Still):
    requires = "no_such_package"
"""
TABLE = {"path": "t.csv", "target": "ok"}
X = loans(60)[["income", "debt"]].assign(age=40, housing="rent")


@pytest.fixture(autouse=True)
def users_files(in_an_empty_folder):
    Path("mine.py").write_text(MINE)
    write_table("t.csv")


def write_table(name, **columns):
    table = X[["income", "debt"]].assign(ok=np.where(loan_margin(X) > 0, "good", "bad"))
    table.assign(**columns).to_csv(name, index=False)


def experiment(top=None, **section):
    usual = {"models": ["linear"], "methods": ["nearest"], "instances": {"rows": [0]}}
    given = {"name": "c", "dataset": TABLE, "counterfactuals": usual | section} | (top or {})
    return make_experiment(Config(**given), Path.cwd())


def built(shared):
    """A job's need, as a worker makes it."""
    return shared.value if shared.build is None else shared.build(*map(built, shared.needs))


def test_an_optional_method_that_is_not_installed_is_left_out_with_one_notice():
    absent = {"name": "mine:Uninstalled", "optional": True}
    (plan,) = experiment(methods=["nearest", absent], instances={"rows": [0, 1]}).plans
    assert [job.labels["method"] for job in plan.jobs] == ["nearest", "nearest"]
    (notice,) = plan.manifest["left_out"]
    assert notice.startswith("mine:Uninstalled is left out.")


@pytest.mark.parametrize(
    ("section", "message"),
    [
        ({"methods": [{"name": "mine:Uninstalled", "optional": True}]}, "^No method is left to run"),
        ({"methods": ["nearest", "mine:Uninstalled"]}, "needs the package no_such_package"),
        ({"methods": [{"name": "mine:Reads", "track": "asking"}]}, "which the asking track hides"),
        ({"targets": [{"any_of": ["good", "badd"]}]}, "Did you mean 'bad'"),
        ({"targets": [{"shift": 1}]}, "which is classification"),
        ({"constraints": {"immutable": ["debts"]}}, "^(?!On t).*debts"),
    ],
)
def test_a_study_that_cannot_run_is_refused(section, message):
    with pytest.raises(ValueError, match=message):
        experiment(**section)


def test_with_several_data_sets_a_refusal_says_which_one():
    write_table("u.csv", savings=X.debt % 7)
    both = {"dataset": [TABLE | {"path": "u.csv"}, TABLE]}
    with pytest.raises(BadInput, match=r"^On t: .*savings"):
        experiment(both, constraints={"immutable": ["savings"]})


def test_every_other_cost_counts_towards_the_limit_on_jobs(monkeypatch):
    monkeypatch.setattr("xaibench.experiments.MAX_JOBS", 2)
    assert len(experiment(other_costs={"a": {}}).searches) == 2
    with pytest.raises(BadInput, match="has 3 jobs"):
        experiment(other_costs={"a": {}, "b": {}})


def test_another_cost_has_no_forests_and_is_no_part_of_a_papers_study():
    own, other = experiment({"xrf": {}, "study": "baycon"}, other_costs={"mad": {"scale": "mad"}}).plans
    assert {job.kind for job in own.jobs} == {"search", "forest"}
    assert {job.kind for job in other.jobs} == {"search"}
    assert (own.manifest["studies"], other.manifest["studies"]) == (["baycon"], [None])
    assert (other.name, other.manifest["name"]) == ("c/mad", "c/mad")


def test_an_assumption_is_listed_once_however_many_seeds_there_are():
    write_table(
        "t.csv", **{f"home_{level}": (loans(60).housing == level) * 1 for level in ("rent", "own", "free")}
    )
    once = experiment().plans[0].manifest["assumptions"]
    assert once
    assert experiment({"seed": [0, 1]}).plans[0].manifest["assumptions"] == once


@pytest.mark.parametrize(
    ("section", "is_kept"),
    [
        ({}, False),
        ({"constraints": {"infer": False}}, True),
        ({"by_dataset": {"t": {"constraints": {"infer": False}}}}, True),
        ({"constraints": {"rules": ["geprüft <= 1"]}}, True),
        ({"cost": {"weights": {"geprüft": 2}}}, True),
        ({"methods": [{"name": "nearest", "label": "geprüft twice"}]}, False),
    ],
)
def test_a_copy_of_the_target_is_left_out_unless_the_config_speaks_of_it(section, is_kept):
    write_table("t.csv", geprüft=(loan_margin(X) > 0).astype(int))
    (dataset,) = experiment(**section).datasets
    assert ("geprüft" in dataset.X) == is_kept


def test_each_track_has_its_own_time_limit_and_only_lasting_measures_survival():
    methods = ["mine:Still", "mine:Reads", {"name": "nearest", "track": "lasting"}]
    (plan,) = experiment(methods=methods, time_limit=70, track_budgets={"reading_seconds": 3}).plans
    assert [job.time_limit for job in plan.jobs] == [70, 3, 70]
    runs = plan.tabulate([Record.of(job, "missing") for job in plan.jobs])["runs.csv"]
    assert runs.track.tolist() == ["asking", "reading", "lasting"]
    assert [list(built(job.needs[2])) for job in plan.jobs] == [[], [], ["survival"]]


@pytest.mark.parametrize(
    ("track", "n_models", "params", "n_offered"),
    [
        ("lasting", 2, {}, 2),
        ("lasting", 0, {}, 0),
        ("lasting", 2, {"must_hold": None}, 0),
        ("reading", 2, {}, 0),
    ],
)
def test_retrained_models_are_offered_on_the_lasting_track_unless_declined(
    track, n_models, params, n_offered
):
    method = {"name": "mine:Still", "track": track, "params": params}
    (search,) = experiment(methods=[method], track_budgets={"lasting_models": n_models}).searches
    constructed, _ = built(search.job.needs[0]).fresh(built(search.model))
    assert len(constructed.must_hold or ()) == n_offered


def test_only_a_search_without_a_track_keeps_its_candidates():
    for track in (None, "asking"):
        (search,) = experiment(methods=[{"name": "nearest", "track": track}]).searches
        result = search.job.run(*map(built, search.job.needs))
        assert ("candidates" in result) == (track is None)


def test_a_model_that_writes_into_its_rows_harms_neither_the_data_nor_the_next_model():
    Path("mine.py").write_text(
        "from sklearn.dummy import DummyClassifier\n"
        "class Wipes(DummyClassifier):\n"
        "    def fit(self, X, y):\n"
        "        self.total_ = X.debt.sum()\n"
        "        X['debt'] = 0.0\n"
        "        return super().fit(X, y)\n"
    )
    (search,) = experiment(models=["mine:Wipes"], must_hold=["linear"]).searches
    (other,) = built(search.model).must_hold
    assert (other.predict(X[["income", "debt"]]) == np.where(loan_margin(X) > 0, "good", "bad")).mean() > 0.93


@pytest.mark.parametrize(("named", "guarded"), [({}, None), ({"performance": "accuracy"}, "accuracy")])
def test_auto_guards_every_measure_unless_one_is_named(named, guarded):
    xrf = {"alphas": ["auto"], "baselines": []} | named
    (job,) = experiment({"counterfactuals": None, "xrf": xrf}).plans[0].jobs
    fit = job.run.args[0]
    assert fit.variant["performance"] == guarded


def publish(model="linear"):
    searches = experiment(models=[model]).searches
    result = {"best_cost": 2, "answers_file": "a.parquet", "strict": {}, "counterfactuals": []}
    record = Record.of(searches[0].job, "timeout", result, "Slow.")
    Published(Path("shipped.xz")).write(searches, {record.id: record})


@pytest.mark.parametrize("model", ["linear", "sklearn.linear_model:RidgeClassifier"])
def test_a_published_record_keeps_its_status_and_names_no_local_file(model):
    publish(model)
    (plan,) = experiment(models=[model], published="shipped.xz").plans
    (record,) = plan.published.values()
    assert (record.status, record.error) == ("timeout", "Slow.")
    assert record.result == {"best_cost": 2, "published": True}
    assert "published" not in plan.manifest["config"]["counterfactuals"]


@pytest.mark.parametrize(("factor", "n_used"), [(1 + 1e-7, 1), (1 + 4e-6, 0)])
def test_a_published_model_may_differ_from_ours_only_by_rounding(factor, n_used):
    publish()
    stored = json.loads(lzma.decompress(Path("shipped.xz").read_bytes()))
    for entry in stored.values():
        entry["model"] *= factor
    Path("shipped.xz").write_bytes(lzma.compress(json.dumps(stored).encode()))
    assert len(experiment(published="shipped.xz").plans[0].published) == n_used


@pytest.mark.parametrize("content", [b"plain text", lzma.compress(b"{")], ids=["not packed", "no JSON"])
def test_a_damaged_file_of_published_results_is_refused(content):
    Path("shipped.xz").write_bytes(content)
    with pytest.raises(BadInput, match="Cannot read the published results"):
        experiment(published="shipped.xz")
