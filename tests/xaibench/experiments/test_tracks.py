"""Tracks, stored answers, other costs and published results."""

import re
from pathlib import Path

import pandas as pd
import pytest

from baycon_core import Wachter
from program import bench, refused, tables, write_config
from xaibench.config.components import MethodSpec
from xaibench.config.loading import load_configs
from xaibench.errors import BadInput
from xaibench.experiments import make_experiment
from xaibench.experiments.counterfactual.published import Published
from xaibench.registry.methods import installed_versions, takes_a_cost
from xaibench.registry.models import MODELS
from xaibench.running.run import settled_records
from xaibench.running.store import Store

MINE = """
import time
from pathlib import Path
from unittest import mock
import pandas as pd
from baycon_core import Explainer, NotApplicable

def note(text):
    with Path("log").open("a") as log:
        print(text, file=log)

class Draws(Explainer):
    def search(self, search, rng):
        note("draws")
        search.ask(search.domain.uniform(500, rng))

class Slopes(Draws):
    needs_gradient = True

class Surest(Explainer):
    def search(self, search, rng):
        search.ask(search.domain.snap(search.training_rows))

    def select(self, search):
        return (-search.response).argsort()

class Examples:
    # It returns the approved training rows, the surest first.
    def __init__(self, model, X_train, must_hold=(), seconds=0):
        note(f"{type(model).__name__} {len(must_hold)}")
        sure = model.predict_proba(X_train)[:, 0]
        self.model = model
        self.rows, self.seconds = X_train.iloc[(-sure).argsort()[:50]], seconds

    def explain(self, row, target):
        note("examples")
        time.sleep(self.seconds)
        return self.rows.astype(object)

class Prices(Examples):
    def explain(self, row, target, price):
        note(int(price(row.assign(age=row.age + 1))[0]))
        return self.rows

class ChecksAfter55Seconds(Examples):
    def explain(self, row, target):
        with mock.patch("time.perf_counter", return_value=time.perf_counter() + 55):
            self.model.predict(self.rows)
        return self.rows

class Uninstalled(Examples):
    requires = "json"

class Choosy(Examples):
    def explain(self, row, target):
        if row.index[0] % 2:
            raise NotApplicable("Too hard.")
        return self.rows

class Sloppy(Examples):
    def explain(self, row, target):
        return pd.concat([self.rows[:1], self.rows[:1].assign(age=40.5), self.rows[:1].assign(age=400)])
"""


@pytest.fixture(autouse=True)
def users_code(in_an_empty_folder):
    Path("mine.py").write_text(MINE)


def config(*methods, **section):
    usual = {"models": ["linear"], "instances": {"declined": 3}, "targets": [{"label": "tested_negative"}]}
    usual |= {"methods": list(methods), "cost": {}, "constraints": {"infer": False}}
    return write_config("c.yaml", dataset="diabetes", counterfactuals=usual | section)


def run(*arguments, folder="c"):
    bench("run", *arguments, "--jobs", 1)
    return pd.read_csv(f"results/{folder}/runs.csv")


def on(track, name, **more):
    return {"name": name, "track": track, **more}


def logged():
    lines = Path("log").read_text().splitlines()
    Path("log").write_text("")
    return lines


def test_the_asking_track_hides_the_model_from_ours_and_from_theirs():
    asking = [on("asking", "exact", params={"max_results": 1}), on("asking", "mine:Examples")]
    runs = run(config(*asking, on("reading", "exact", label="reads"), track_budgets={"asking_rows": 300}))
    assert logged()[0] == "HiddenModel 0"
    assert runs.query("method == 'reads'").proof.eq("optimal").all()
    assert not runs.query("method == 'exact'").proof.eq("optimal").any()
    assert runs.query("track == 'asking'").model_rows.max() <= 300


def test_a_row_costs_an_explainer_no_more_of_the_budget_than_it_costs_any_method():
    runs = run(config(on("asking", "mine:Draws")))
    assert runs.model_rows.tolist() == [501] * 3


def test_an_added_method_gets_the_track_that_it_needs_and_its_budget():
    added = "--add", "mine:Draws", "--add", "mine:Slopes", "--add", "{name: 'mine:Examples', track: lasting}"
    budgets = {"asking_rows": 100, "lasting_models": 2}
    runs = run(config(on("asking", "nearest"), track_budgets=budgets), *added).groupby("method").first()
    assert runs.track[["mine:Draws", "mine:Slopes", "mine:Examples"]].tolist() == [
        "asking",
        "reading",
        "lasting",
    ]
    assert runs.model_rows["mine:Draws"] == 100 < runs.model_rows["mine:Slopes"]
    assert "Pipeline 2" in logged()
    assert runs.survival.notna().tolist() == (runs.track == "lasting").tolist()
    shown = bench("report", "--table", "asking track").stdout
    assert "mine:Draws" in shown and "mine:Slopes" not in shown and "mine:Examples" not in shown


@pytest.mark.parametrize(
    ("method", "section", "message"),
    [
        (on("asking", "nearest", max_model_rows=50), {}, "share one budget"),
        (on("reading", "nearest", max_model_rows=20_000), {}, "share one budget"),
        (on("asking", "wachter_gradient"), {}, "which the asking track hides"),
        (on("askin", "nearest"), {}, "Did you mean 'asking'"),
        (on("asking", "nearest"), {"retrain": 2}, "Tracks cannot go with retrain"),
        (on("asking", "nearest", params={"must_hold": None}), {}, "the runner sets must_hold"),
        ("nearest", {"other_costs": {"jobs": {}}}, "Choose another name"),
        ("nearest", {"other_costs": {"../up": {}}}, "pattern"),
        ("nearest", {"other_costs": {"odd": {"weights": {"agee": 2}}}}, "Did you mean 'age'"),
        ("nearest", {"published": "none.xz"}, "Cannot read the published results"),
        ("nearest", {"instances": {"random": 2, "own_split": True}}, "needs declined"),
    ],
)
def test_an_unfair_or_impossible_setting_is_refused(method, section, message):
    assert message in refused("run", config(method, **section), "--dry-run")


def test_a_late_answer_does_not_count_on_the_reading_track():
    late = on("reading", "mine:Examples", params={"seconds": 0.2})
    runs = run(config(late, track_budgets={"reading_seconds": 0.1}))
    assert set(runs.status) == {"timeout"} and runs.best_cost.isna().all()
    assert set(run(config(late, track_budgets={"reading_seconds": 60})).status) == {"found"}


def test_the_lasting_track_prices_the_answer_whose_survival_it_measures():
    runs = run(config(on("asking", "mine:Examples"), on("lasting", "mine:Examples", label="first")))
    cheapest, first = (runs[runs.track == track].reset_index() for track in ("asking", "lasting"))
    assert (first.n_counterfactuals == 1).all() and (first.survival == 1).all()
    assert (first.best_cost > cheapest.best_cost).all()


def test_the_lasting_track_takes_the_answer_that_an_explainer_wants_most():
    keeps_one = on("asking", "mine:Surest", label="surest", params={"max_results": 1})
    keeps_all = on("asking", "mine:Surest", label="cheapest")
    lasting = on("lasting", "mine:Surest", label="lasting", params={"max_results": 500, "must_hold": None})
    runs = run(config(keeps_one, keeps_all, lasting))
    costs = runs.pivot(index="row", columns="method", values="best_cost")
    assert costs.lasting.equals(costs.surest)
    assert (costs.lasting > costs.cheapest).all()


@pytest.mark.parametrize(("time_limit", "status"), [(50, "found"), (45, "not_found")])
def test_a_tool_on_the_lasting_track_may_check_its_answer_just_after_its_time(time_limit, status):
    runs = run(config(on("lasting", "mine:ChecksAfter55Seconds"), time_limit=time_limit))
    assert set(runs.status) == {status}


def test_model_rows_are_shown_only_on_the_track_that_counts_them_all():
    run(config(on("asking", "nearest"), on("reading", "nearest", label="reads")))
    bench("report", "--export", "out")
    assert "model rows" in Path("out/leaderboard_asking_linear.md").read_text("utf-8")
    assert "model rows" not in Path("out/leaderboard_reading_linear.md").read_text("utf-8")


def test_a_proof_under_the_retrained_models_is_no_optimum_for_the_others():
    runs = run(config(on("lasting", "exact"), on("asking", "nearest")))
    assert set(runs.status) == {"found"} and runs.proof.isna().all()


def test_a_search_that_nearly_used_its_time_runs_again_with_more():
    slow = {"name": "mine:Examples", "params": {"seconds": 0.4}}
    run(config(slow, time_limit=0.5, instances={"declined": 1}))
    assert (
        "1 to do" in bench("run", config(slow, time_limit=60, instances={"declined": 1}), "--dry-run").stdout
    )


def test_an_upgrade_of_a_peer_makes_its_results_stale(monkeypatch):
    Path("mine.py").write_text(MINE.replace('requires = "json"', 'requires = "click"'))
    run(config("mine:Uninstalled"))
    installed_versions.cache_clear()
    monkeypatch.setattr("importlib.metadata.version", lambda name: "999")
    assert "3 to do" in bench("run", "c.yaml", "--dry-run").stdout
    installed_versions.cache_clear()


def test_survival_is_shown_only_where_it_was_measured():
    run(config(on("lasting", "nearest")))
    run(config("exact", "nearest"), "--set", "name=plain", folder="plain")
    assert "survival %" not in bench("report", "--table", "plain").stdout


def test_to_refuse_only_some_rows_is_to_fail_on_them():
    runs = run(config(on("asking", "mine:Choosy"), on("asking", "nearest"), instances={"declined": 6}))
    choosy = runs[runs.method == "mine:Choosy"]
    assert choosy.status.tolist() == ["not_found" if row % 2 else "found" for row in choosy.row]
    assert choosy.status.nunique() == 2


def test_the_report_says_why_some_answers_were_rejected():
    runs = run(config("mine:Sloppy"))
    assert set(runs.status) == {"found"} and set(runs.n_rejected) == {2}
    shown = " ".join(bench("report", "--table", "rejected").stdout.split())
    assert "whole numbers has a fraction" in shown and "leaves its allowed values" in shown


def test_each_model_can_have_its_own_split():
    models = ["linear", {"name": "random_forest", "params": {"n_estimators": 5}}]
    runs = run(config("nearest", models=models, instances={"declined": 4, "own_split": True}))
    assert runs.row.nunique() == 8
    assert run(config("nearest", models=models, instances={"declined": 4})).row.nunique() < 8


def test_a_new_metric_needs_no_search_and_gives_the_tables_of_a_fresh_run():
    methods = "mine:Draws", "mine:Examples", {"name": "moc", "max_model_rows": 300}
    stored = pd.read_parquet(Path("results/c/answers", run(config(*methods)).answers_file[3]))
    assert stored.shape == (50, 8)
    logged()
    measured = config(*methods, metrics=["l0", "agreement"])
    assert "9 to do, of which 9 only score" in bench("run", measured, "--dry-run").stdout
    assert run(measured).l0.notna().all()
    assert logged() == []
    rescored = tables("results/c")
    run(measured, "--fresh")
    assert logged().count("examples") == 3
    assert tables("results/c") == rescored


def test_a_stored_answer_that_is_cut_short_is_searched_again():
    file = Path("results/c/answers", run(config("mine:Draws")).answers_file[0])
    logged()
    file.write_bytes(file.read_bytes()[:-10])
    assert run(config("mine:Draws", metrics=["l0"])).l0.notna().all()
    assert logged() == ["draws"]


def test_another_cost_prices_the_stored_answers_and_voids_the_proofs():
    methods = "mine:Draws", "mine:Examples", {"name": "exact", "params": {"max_results": 1}}
    first = run(config(*methods))
    logged()
    runs = run(config(*methods, other_costs={"sparse": {"per_change": 100}}), folder="c/sparse")
    assert logged() == []
    assert first.proof.eq("optimal").sum() == 3 and runs.proof.isna().all()
    exact = first.method == "exact"
    assert runs.best_cost[exact].tolist() == pytest.approx(
        (first.best_cost + 100 * first.best_n_changed)[exact]
    )
    titles = re.findall("^Leaderboard.*", bench("report").stdout, re.M)
    assert titles == ["Leaderboard: linear"]  # the other cost has neither proofs nor seeds
    assert "diabetes (sparse)" in bench("report").stdout
    run(config(*methods))
    assert "sparse" not in bench("report").stdout


def test_only_the_methods_that_take_a_cost_search_again_under_another():
    methods = [on("asking", "mine:Draws"), on("asking", "mine:Examples"), on("reading", "exact")]
    run(config(*methods, other_costs={"sparse": {"per_change": 100}}))
    logged()
    runs = run(
        config(*methods, other_costs={"sparse": {"per_change": 100, "search_again": True}}), folder="c/sparse"
    )
    assert logged() == ["draws"] * 3
    assert runs.proof.eq("optimal").sum() == 3
    shown = bench("report", "--table", "leaderboard").stdout
    assert re.findall(r"^mine:Draws +(\d+) ", shown, re.M)[:1] == ["3"]
    assert "Leaderboard, cost sparse, asking track" in shown and "Leaderboard, asking track" in shown


def test_a_tool_that_takes_the_price_searches_under_each_cost_with_that_cost():
    run(config("mine:Prices", other_costs={"sparse": {"per_change": 100, "search_again": True}}))
    assert [line for line in logged() if line.isdigit()] == ["0"] * 3 + ["100"] * 3


@pytest.mark.parametrize(("params", "is_told"), [({}, False), ({"distance": "cost"}, True)])
def test_wachter_is_given_the_cost_only_if_it_minimises_that(params, is_told):
    assert takes_a_cost(MethodSpec(name="wachter", params=params), Wachter) is is_told


def publish():
    ((loaded, folder),) = load_configs(["c.yaml"])
    experiment = make_experiment(loaded, folder)
    records = settled_records(experiment.plans[0], Store(Path("results/c")))
    Published(Path("shipped.xz")).write(experiment.searches, records)


def test_an_unfinished_run_is_not_published():
    run(config(on("asking", "nearest")))
    next(Path("results/c/jobs").iterdir()).unlink()
    with pytest.raises(BadInput, match="Only a whole run can be published"):
        publish()
    assert not Path("shipped.xz").exists()


def test_an_added_method_runs_alone_against_published_results(monkeypatch):
    methods = on("asking", "nearest"), on("asking", "mine:Uninstalled", optional=True)
    ours = run(config(*methods))
    publish()
    monkeypatch.setattr("mine.Uninstalled.requires", "no_such_package")
    monkeypatch.setattr("sklearn.__version__", "0.1")
    logged()
    shipped = config(*methods, published="shipped.xz")
    runs = run(shipped, "--add", "mine:Draws", "--out", "results/other", folder="other/c")
    assert logged() == ["draws"] * 3
    assert runs.published.tolist() == [True] * 6 + [False] * 3
    again = bench("run", "c.yaml", "--add", "mine:Draws", "--out", "results/other")
    assert "9 jobs: 3 done, 6 published." in again.stdout
    assert runs.best_cost[:6].tolist() == ours.best_cost.tolist()
    assert "6 of the 9 searches are published" in " ".join(bench("report", "results/other").stdout.split())
    fresh = run(shipped, "--fresh", "--out", "results/other", folder="other/c")
    assert fresh.method.tolist() == ["nearest"] * 3 and not fresh.published.any()


def test_published_results_of_another_model_or_budget_are_not_used(monkeypatch):
    run(config(on("asking", "nearest")))
    publish()

    def left_to_do(**section):
        shipped = config(on("asking", "nearest"), published="shipped.xz", **section)
        return re.search(r"(\d+) to do", bench("run", shipped, "--dry-run", "--out", "other").stdout)[1]

    assert left_to_do() == "0"
    assert left_to_do(track_budgets={"asking_rows": 50}) == "3"
    assert left_to_do(cost={"scale": "mad"}) == "3"
    monkeypatch.setitem(MODELS["linear"].settings, "C", 0.99)  # as another scikit-learn might train it
    assert left_to_do() == "3"
