"""Which changes make a search's record, its stored answers or its published result stale."""

from pathlib import Path

import pytest

from samples import loan_margin, loans
from xaibench.config.schema import Config
from xaibench.experiments import make_experiment

MINE = """
from baycon_core import Explainer

class Draws(Explainer):
    def search(self, search, rng):
        search.ask(search.domain.uniform(5, rng))
"""
ALL = {"record", "answers", "published"}
EXACT = {"methods": ["exact"]}
INFERRED = {"constraints": {"infer": True}}


@pytest.fixture(autouse=True)
def users_files(in_an_empty_folder):
    Path("mine.py").write_text(MINE)
    X = loans(40)
    X.assign(ok=loan_margin(X) > 0).to_csv("t.csv", index=False)


def names(seed=0, **section):
    """What names the first search, under the other cost if there is one."""
    usual = {"models": ["linear"], "methods": ["nearest"], "instances": {"rows": [0]}}
    usual |= {"constraints": {"infer": False}, "cost": {}}
    config = Config(
        name="c", seed=seed, dataset={"path": "t.csv", "target": "ok"}, counterfactuals=usual | section
    )
    experiment = make_experiment(config, Path.cwd())
    job = experiment.plans[-1].jobs[0]
    key = next(search.key for search in experiment.searches if search.job is job)
    return {"record": job.id, "answers": job.rescoring.answers_id, "published": key}


def stale(before, after):
    return {kind for kind in ALL if before[kind] != after[kind]}


def on(track):
    return {"methods": [{"name": "nearest", "track": track}]}


def sparse(search_again):
    return {"other_costs": {"sparse": {"per_change": 1, "search_again": search_again}}}


@pytest.mark.parametrize(
    ("section", "change", "expected"),
    [
        ({}, {"leeway": 0.1}, ALL),
        ({}, {"seed": 1}, ALL),
        ({}, {"retrain": 2}, ALL),
        ({}, {"test_size": 0.2}, ALL),
        ({}, {"instances": {"rows": [0, 1]}}, ALL),
        ({}, {"models": [{"name": "linear", "params": {"C": 2}}]}, ALL),
        ({}, {"constraints": {"infer": False, "keep_precision": False}}, ALL),
        ({}, {"time_limit": 10}, {"answers", "published"}),
        ({}, {"metrics": ["l0"]}, {"record", "published"}),
        ({}, {"cost": {"scale": "mad"}}, {"record", "published"}),
        (EXACT, {"cost": {"scale": "mad"}}, ALL),
        ({}, {"methods": [{"name": "nearest", "optional": True, "repeats": 2}]}, set()),
        ({"instances": {"declined": 1}}, {"instances": {"declined": 1, "own_split": True}}, ALL),
        (on("asking"), {"track_budgets": {"asking_rows": 50}}, ALL),
        (on("asking"), {"track_budgets": {"reading_seconds": 1, "lasting_models": 1}}, set()),
        (on("reading"), {"track_budgets": {"reading_seconds": 1}}, ALL),
        (on("reading"), {"track_budgets": {"asking_rows": 50, "lasting_models": 1}, "time_limit": 1}, set()),
        (on("lasting"), {"track_budgets": {"lasting_models": 1}}, ALL),
        (on("lasting"), {"track_budgets": {"asking_rows": 50, "reading_seconds": 1}}, set()),
        (on("asking"), {"methods": [{"name": "nearest", "max_model_rows": 20_000}]}, ALL),
        (EXACT | sparse(False), sparse(True), ALL),
        (EXACT | sparse(False), {"cost": {"scale": "mad"}}, ALL),
        (EXACT | sparse(True), {"cost": {"scale": "mad"}}, set()),
        (sparse(False), sparse(True), set()),
        (sparse(False), {"cost": {"scale": "mad"}}, set()),
    ],
)
def test_a_setting_makes_stale_only_what_depends_on_it(section, change, expected):
    assert stale(names(**section), names(**section | change)) == expected


def test_inferring_constraints_makes_results_stale_only_where_something_is_assumed():
    X = loans(200)
    ok = loan_margin(X) > 0
    X[["income", "debt"]].assign(ok=ok).to_csv("t.csv", index=False)
    assert stale(names(), names(**INFERRED)) == set()
    dummies = {level: (X.housing == level).astype(int) for level in ("rent", "own", "free")}
    X[["income"]].assign(**dummies).add_prefix("has_").assign(ok=ok).to_csv("t.csv", index=False)
    assert stale(names(), names(**INFERRED)) == ALL


def test_other_data_under_the_same_name_makes_everything_stale():
    before = names()
    X = loans(40, seed=1)
    X.assign(ok=loan_margin(X) > 0).to_csv("t.csv", index=False)
    assert stale(before, names()) == ALL


@pytest.mark.parametrize(
    ("method", "version", "expected"),
    [
        ("nearest", "xaibench.experiments.counterfactual.plan.VERSION", ALL),
        ("nearest", "baycon_core.NearestExample.version", ALL),
        ("nearest", "sklearn.__version__", {"record", "answers"}),
        ("nearest", "xaibench.experiments.counterfactual.study.EXTERNAL_METHOD_VERSION", set()),
        ("mine:Draws", "xaibench.experiments.counterfactual.study.EXTERNAL_METHOD_VERSION", ALL),
        ("nice", "xaibench.experiments.counterfactual.study.EXTERNAL_METHOD_VERSION", ALL),
    ],
)
def test_a_raised_version_makes_stale_only_what_depends_on_it(method, version, expected, monkeypatch):
    monkeypatch.setattr("xaibench.methods.peers.nice.Nice.requires", None)
    before = names(methods=[method])
    monkeypatch.setattr(version, "999")
    assert stale(before, names(methods=[method])) == expected


def test_an_upgraded_peer_searches_again_but_its_published_results_hold(monkeypatch):
    before = names()
    monkeypatch.setattr("xaibench.experiments.counterfactual.plan.installed_versions", lambda kind: ["2.0"])
    assert stale(before, names()) == {"record", "answers"}
