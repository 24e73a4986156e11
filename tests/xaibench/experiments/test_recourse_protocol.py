"""Methods that train, declined rows, several seeds, settings by data set, and the leaderboard."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from optional import optional
from program import bench, records, refused, stamps, tables, write_config
from samples import ROOT, bundled
from xaibench.data.catalogue import catalogue
from xaibench.report.counterfactuals.comparison import comparisons
from xaibench.report.counterfactuals.leaderboard import leaderboards
from xaibench.report.results import load_results

FOREST = {"name": "random_forest", "params": {"n_estimators": 5, "max_depth": 4}}
HEALTHY = [{"label": "tested_negative"}]


@pytest.fixture(autouse=True)
def users_code(in_an_empty_folder, tmp_path, monkeypatch):
    shutil.copy(ROOT / "tests" / "user_code.py", "mine.py")
    monkeypatch.setenv("TEST_FOLDER", str(tmp_path))


def config(dataset="diabetes", seed=0, **section):
    section = {"models": ["linear"], "methods": ["nearest"], "instances": {"rows": [0, 1]}} | section
    return write_config("c.yaml", dataset=dataset, seed=seed, counterfactuals=section)


def run(*arguments, status=0, jobs=1):
    bench("run", *arguments, "--jobs", jobs, status=status)
    return pd.read_csv("results/c/runs.csv")


def test_a_method_trains_once_a_repeat_and_resumes_to_equal_tables():
    runs = run(config(methods=["mine:Learner", "mine:Locked"], repeats=2), jobs=2)
    seeds = Path("set-ups").read_text().split()
    assert len(seeds) == len(set(seeds)) == 2
    assert runs.best_score.nunique() == 8
    whole = tables("results/c")
    for record in records("results/c")[::2]:
        record.unlink()
    run("c.yaml")
    assert tables("results/c") == whole


@pytest.mark.long
def test_a_set_up_has_its_own_limit_and_its_own_column():
    methods = [{"name": "mine:Learner", "params": {"seconds": 1.5}}]
    runs = run(config(methods=methods, time_limit=1))
    assert runs.status.tolist() == ["found", "found"]
    assert (runs.setup_seconds >= 1.5).all()
    methods[0]["params"]["seconds"] = 600
    runs = run(config(methods=methods, training_time_limit=3), status=1)
    assert runs.error.str.contains("set-up of mine:Learner.*ended after 3 s").all()


def test_declined_rows_are_held_out_and_each_seed_has_its_own():
    section = {"instances": {"declined": 5}, "targets": HEALTHY}
    run(config(**section))
    kept = stamps("results/c")
    runs = run(config(seed=[0, 1], **section))
    assert kept.items() <= stamps("results/c").items() and len(records("results/c")) == 10
    X, y = bundled("diabetes")
    for seed, own in runs.groupby("seed"):
        held_out = np.random.default_rng(seed).permutation(768)[:154]
        model = make_pipeline(StandardScaler(), LogisticRegression()).fit(X.drop(held_out), y.drop(held_out))
        declined = held_out[model.predict(X.iloc[held_out]) == "tested_positive"]
        assert own.row.tolist() == declined[:5].tolist()
        assert own.declined_share.tolist() == pytest.approx([len(declined) / 154] * 5)
    assert "Leaderboard: linear" in bench("report").stdout


def test_too_few_declined_rows_are_said_and_none_is_an_error():
    runs = run(config(instances={"declined": 20}, targets=HEALTHY, test_size=0.02))
    assert 0 < len(runs) == runs.declined_share[0] * 16 < 16
    assert f"declines as few as {len(runs)} held-out rows" in " ".join(bench("report").stdout.split())
    easy = [{"label": "tested_negative", "probability": 1e-9}]
    runs = run(config(instances={"declined": 2}, targets=easy), status=1)
    assert runs.error.str.contains("none is declined").all()
    bench("report")


def test_each_data_set_has_its_own_settings_and_a_preset_holds():
    german = {"targets": [{"label": "good"}], "constraints": "preset", "instances": {"declined": 3}}
    diabetes = {"constraints": {"preset": True, "immutable": ["age"]}, "cost": {"per_change": 10}}
    runs = run(
        config(["diabetes", "german_credit"], by_dataset={"german_credit": german, "diabetes": diabetes})
    )
    assert runs.groupby("dataset").size().to_dict() == {"diabetes": 2, "german_credit": 3}
    assert ((runs.best_cost > 10) == (runs.dataset == "diabetes")).all()
    changes = pd.read_csv("results/c/counterfactuals.csv").changes
    assert not changes.str.contains('"(?:age|pedi|personal_status|foreign_worker|job|housing)"').any()
    assert "diabetes: costs are the config's own" in " ".join(bench("report").stdout.split())


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"by_dataset": {"diabetis": {}}}, "Did you mean 'diabetes'"),
        ({"by_dataset": {"diabetes": {"models": ["svm"]}}}, "Unknown key 'models'"),
        ({"constraints": "presets"}, "Did you mean 'preset'"),
        ({"dataset": "iris", "constraints": "preset"}, "iris has no preset"),
        ({"seed": [1, 1]}, "listed twice"),
        ({"instances": {"declined": 2, "random": 2}}, "exactly one"),
    ],
)
def test_a_bad_protocol_is_refused(settings, message):
    assert message in refused("run", config(**settings))


def test_a_preset_is_shown_with_its_source_and_works_as_a_file():
    assert all(entry.preset.source for entry in catalogue().values() if entry.preset)
    shown = bench("datasets", "preset", "diabetes").stdout
    assert yaml.safe_load(shown) == {"immutable": ["pedi"], "increase_only": ["age", "preg"]}
    Path("printed.yaml").write_text(shown)
    Path("named.yaml").write_text("preset: true")
    flags = ["explain", "diabetes", "--row", 0, "--model", "linear", "--method", "nearest", "--constraints"]
    printed, named = (bench(*flags, file).stdout for file in ("printed.yaml", "named.yaml"))
    assert printed == named and "pedi" not in named


def test_helocs_special_codes_are_no_destinations(monkeypatch):
    entry = catalogue()["heloc"]
    directed = entry.preset.constraints
    names = [*directed.immutable, *directed.increase_only, *directed.decrease_only, "a", "b", "c", "d"]
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.integers(0, 9, entry.shape), columns=names)
    table["a"] = table.a.mask(rng.random(len(table)) < 0.2, -8)
    table.assign(RiskPerformance=np.where(table.a < 0, "Good", "Bad")).to_csv("heloc.csv", index=False)
    monkeypatch.setenv("BENCH_DATA_DIR", str(Path.cwd()))
    section = {"methods": ["exact"], "instances": {"declined": 1}, "targets": [{"label": "Good"}]}
    tree = {"name": "sklearn.tree:DecisionTreeClassifier"}
    assert run(config("heloc", models=[tree], **section)).proof.tolist() == ["infeasible"]


def test_no_summary_counts_a_method_that_does_not_apply():
    methods = ["exact", "nearest", "mine:OnlyLinear", "wachter_gradient"]
    runs = run(
        config(["diabetes", "breast_cancer"], models=["linear", FOREST], methods=methods, metrics=["l1"])
    )
    on_trees = runs[(runs.model == "random_forest") & runs.method.isin(methods[2:])]
    assert set(on_trees.status) == {"not_applicable"} and on_trees.error.str.contains("made of trees").all()
    assert (runs.query("method == 'wachter_gradient' and model == 'linear'").gradient_calls > 0).all()
    scores = pd.read_csv("results/c/scores.csv")
    assert (scores.solved_share.isna() == (scores.n_not_applicable == 2)).all()
    pairs = pd.read_csv("results/c/paired_tests.csv").query("model == 'random_forest'")
    assert ((pairs.n == 0) == pairs.method_b.isin(methods[2:])).all()

    results = load_results([Path("results")])
    parts = {part.key: part for part in comparisons(results) if hasattr(part, "cells")}
    overview = parts["counterfactual_overview"].cells
    assert set(overview[overview.method == "wachter_gradient"].solved) == {"100%"}
    assert overview.cases.eq("all").tolist() == [True, True, False, False]
    assert overview.method[:2].tolist() == ["exact", "nearest"]
    assert parts["ranks"].cells.method.tolist() == ["exact", "nearest"]
    boards = {part.key: part.cells for part in leaderboards(results) if hasattr(part, "cells")}
    assert boards["leaderboard_random_forest"].method.tolist() == ["exact", "nearest"]
    assert boards["leaderboard_all"].ranked.tolist() == ["yes", "yes", "no", "no"]
    costs = runs.query("model == 'linear'").pivot(
        index=["dataset", "row"], columns="method", values="best_cost"
    )
    ratio = (costs.nearest / costs.exact).median()
    assert boards["leaderboard_linear"].set_index("method")["cost / optimum"]["nearest"] == f"{ratio:.2f}"
    assert "Where a method does not apply" in bench("report", "--export", "out").stdout
    assert not any(b"/Type3" in figure.read_bytes() for figure in Path("out").glob("*.pdf"))
    assert b"/FontFile2" in Path("out/leaderboard.pdf").read_bytes()


COSTS = [{}, {"scale": "mad", "per_change": 1, "weights": {"duration": 2}}]


@pytest.mark.parametrize("cost", COSTS)
def test_ocean_finds_the_proven_optimum_within_the_constraints(cost):
    optional("ocean").feature  # noqa: B018 (it skips the test if OCEAN is missing)
    section = {"instances": {"declined": 6}, "constraints": "preset", "cost": cost}
    runs = run(config("german_credit", models=[FOREST], methods=["exact", "ocean"], **section))
    assert set(runs.status) == {"found"}
    assert runs.optimum_gap.tolist() == pytest.approx([0] * 12, abs=1e-6)


@pytest.mark.parametrize("cost", COSTS)
def test_treecf_finds_the_proven_optimum_behind_a_one_hot_encoder(cost):
    optional("treecf").Explainer  # noqa: B018
    section = {"instances": {"declined": 6}, "constraints": {"immutable": ["age", "housing"]}, "cost": cost}
    methods = ["exact", {"name": "treecf", "params": {"backend": "exact"}}]
    runs = run(config("german_credit", models=[FOREST], methods=methods, **section))
    assert set(runs.status) == {"found"}
    assert runs.optimum_gap.tolist() == pytest.approx([0] * 12, abs=1e-6)


@pytest.mark.parametrize(("peer", "package"), [("nice", "nice"), ("fat_forensics", "fatf")])
def test_a_peer_that_knows_no_constraints_is_kept_within_them(peer, package):
    pytest.importorskip(package)
    constraints = {"immutable": ["plas"], "increase_only": ["age", "preg"], "infer": False}
    method = {"name": peer, "max_model_rows": 1000, "params": {"step": None} if package == "fatf" else {}}
    runs = run(config(methods=[method], instances={"declined": 4}, targets=HEALTHY, constraints=constraints))
    assert set(runs.status) == {"found"} and not runs.n_rejected.any()


def test_dice_explains_a_row_that_lacks_a_level_and_never_moves_to_a_gap():
    pytest.importorskip("dice_ml")
    X, y = bundled("german_credit")
    X.assign(purpose=X.purpose.mask(X.index % 3 == 1), y=y)[["purpose", "duration", "y"]].to_csv(
        "t.csv", index=False
    )
    section = {"methods": ["dice"], "instances": {"rows": [1, 2, 4]}, "targets": ["other_class"]}
    runs = run(config({"path": "t.csv", "target": "y"}, **section))
    assert set(runs.status) == {"found"} and not runs.n_rejected.any()


def test_a_peer_that_cannot_read_the_model_has_not_failed():
    optional("treecf").Explainer  # noqa: B018
    assert set(run(config("iris", models=["linear", FOREST], methods=["treecf"])).status) == {
        "not_applicable"
    }


def test_forests_pool_their_seeds():
    xrf = {"alphas": [0.1], "baselines": [], "forest": {"n_estimators": 5}}
    bench("run", write_config("c.yaml", dataset="iris", seed=[3, 4], xrf=xrf), "--jobs", 1)
    runs, pooled = pd.read_csv("results/c/xrf_runs.csv"), pd.read_csv("results/c/xs_accuracy.csv")
    assert runs.seed.tolist() == [3, 4]
    assert pooled.xs_mean.tolist() == pytest.approx([runs["xs"].mean()])
    bench("report")
