"""Which runs share a leaderboard, and what its tables and figures say, on runs whose costs are given."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from xaibench.report.counterfactuals import tables
from xaibench.report.counterfactuals.cases import comparable_groups, compared_runs
from xaibench.report.counterfactuals.leaderboard import leaderboards
from xaibench.report.counterfactuals.profile import draw_profile
from xaibench.report.results import Results, Run

COST = {"scale": "range", "per_change": 0, "weights": {}}
BUDGETS = {"asking_rows": 100, "reading_seconds": 5, "lasting_models": 2}
SEARCH = {"model": "linear", "seed": 0, "target": "x", "repeat": 0, "status": "found", "proof": None}
SEARCH |= {"merit": 0, "best_n_changed": 1, "best_is_outlier": 0, "model_rows": 9, "seconds": 1}
SEARCH |= {"setup_seconds": 0}


def run(data="t", methods=("a", "b"), track="asking", other_cost=None, **section):
    section = {"cost": COST, "track_budgets": BUDGETS} | section
    variants = {name: {"name": name} | ({"track": track} if track else {}) for name in methods}
    manifest = {"config": {"counterfactuals": section}, "variants": {"method": variants}}
    manifest |= {"other_cost": other_cost} if other_cost else {}
    return Run(Path(), manifest, {"name": data, "checksum": data})


def searches(method, *costs, **columns):
    """A search for each row's cost. None is a failure."""
    own = {"run": "t", "dataset": "t", "method": method, "row": range(len(costs))}
    own |= {"best_cost": np.array(costs, float), "best_score": np.array(costs, float)}
    return pd.DataFrame(SEARCH | own | columns)


def results(*parts, **runs):
    return Results(runs or {"t": run()}, tables={"runs.csv": pd.concat(parts, ignore_index=True)})


def groups(**runs):
    return comparable_groups(results(*(searches("a", 1, run=shown) for shown in runs), **runs))


def boards(*parts, **runs):
    """The tables by key, without the figures."""
    return {part.key: part for part in leaderboards(results(*parts, **runs)) if hasattr(part, "cells")}


@pytest.mark.parametrize(
    ("other", "n_groups"),
    [
        (run("u"), 1),
        (run("u", methods=("b", "a")), 1),
        (run("u", cost=COST | {"weights": {"age": 2}}), 1),
        (run("t", cost=COST | {"weights": {"age": 2}}), 2),
        (run("u", cost=COST | {"scale": "mad"}), 2),
        (run("u", cost=COST | {"per_change": 1}), 2),
        (run("u", cost=None), 2),
        (run("u", by_dataset={"u": {"cost": None}}), 2),
        (run("u", other_cost="heavy", other_costs={"heavy": COST}), 2),
        (run("u", track_budgets=BUDGETS | {"asking_rows": 50}), 2),
        (run("u", track="reading"), 2),
    ],
)
def test_runs_are_pooled_only_under_like_costs_tracks_and_budgets(other, n_groups):
    assert len(groups(first=run(), second=other)) == n_groups


def test_without_tracks_the_methods_decide_what_is_pooled_and_the_budgets_do_not():
    plain = run(track=None)
    assert len(groups(first=plain, second=run("u", track=None, track_budgets={}))) == 1
    assert len(groups(first=plain, second=run("u", ["a"], track=None))) == 2


def test_another_cost_is_the_runs_cost():
    assert run(other_cost="mad", other_costs={"mad": {"scale": "mad"}}).cost == {"scale": "mad"}


def test_each_group_has_its_own_key_and_title():
    heavy = run(other_cost="heavy", other_costs={"heavy": COST})
    found = groups(first=run(), heavy=heavy, second=run(cost=None))
    assert [(group.key, group.title) for group in found] == [
        ("_asking", " of first, asking track"),
        ("_heavy_asking", ", cost heavy, asking track"),
        ("_2_asking", " of second, asking track"),
    ]


def test_a_search_is_compared_with_the_best_of_its_own_run_and_case():
    parts = [
        searches("a", 100, 100, 100, None),
        searches("b", 105, 106, None, None),
        searches("b", 1, run="other"),
        searches("c", None, status="already_met"),
    ]
    runs = compared_runs(results(*parts)).query("method != 'a'")
    assert runs.ratio.tolist() == pytest.approx([1.05, 1.06, np.inf, np.nan, 1], nan_ok=True)
    assert runs.near.tolist() == pytest.approx([100, 0, 0, np.nan, 100], nan_ok=True)
    assert runs.solved.tolist() == pytest.approx([100, 100, 0, np.nan, 100], nan_ok=True)
    assert not runs.is_proved.any()


@pytest.mark.parametrize(
    ("parts", "track", "is_shown"),
    [
        ([searches("a", 1)], "asking", True),
        ([searches("a", None)], "asking", False),
        ([searches("a", 1), searches("b", 2)], None, False),
        ([searches("a", 1), searches("a", 2, seed=1)], None, True),
        ([searches("a", 1), searches("a", 2, seed=1), searches("a", 1, run="u")], None, False),
        ([searches("a", 1, 1, proof=["optimal", None]), searches("b", 2, 2)], None, True),
        ([searches("a", 1, proof="optimal")], None, False),
    ],
)
def test_a_leaderboard_needs_an_answer_and_a_track_or_seeds_or_a_proof_to_chase(parts, track, is_shown):
    assert bool(boards(*parts, t=run(track=track), u=run("u", track=track))) == is_shown


def test_the_cells_by_hand():
    uneven = {"seconds": [1, 2, 9], "model_rows": [10, 20, 90], "best_n_changed": [1, 1, 4]}
    first = searches("a", 1, 2, 8, best_is_outlier=[1, 0, 0], setup_seconds=[1, 2, 9], **uneven)
    cells = boards(first, searches("b", 1, 1, 1), searches("c", 1, None, None), t=run(methods="abc"))
    cells = cells["leaderboard_asking_linear"].cells.set_index("method")
    assert cells["cost / optimum"].tolist() == ["1.00", "2.00", "unsolved"]
    means = cells.loc["a"].str.split().str[0]
    assert means[["efficiency %", "optimal %", "solved %", "plausible %"]].tolist() == [
        "54",
        "33",
        "100",
        "67",
    ]
    assert means[["changes", "model rows", "seconds", "set-up"]].astype(float).tolist() == [2, 20, 2, 2]
    assert "ranked" not in cells and "survival %" not in cells


def test_the_note_counts_cases_rows_and_proofs_and_states_the_budget():
    parts = [
        searches("a", 1, 1, None, proof=["optimal", None, None]),
        searches("b", 2, 2, None),
        searches("a", 1, model="svm"),
        searches("a", 1, run="u", dataset="u"),
    ]
    note = boards(*parts, t=run(), u=run("u"))["leaderboard_asking_all"].note
    assert "on up to 100 rows a search" in note
    assert "Of 5 cases on t, u, some method solved 4. They are 3 distinct rows, and 1 have a proven" in note


def test_a_models_label_names_a_file_only_if_it_is_plain_and_the_terminal_shows_the_pooled_table():
    found = boards(*(searches("a", 1, model=model) for model in ("svm", "all", "up/../x")))
    assert {key: table.in_terminal for key, table in found.items()} == {
        "leaderboard_asking_all": True,
        "leaderboard_asking_svm": False,
        "leaderboard_asking_model_2": False,
        "leaderboard_asking_model_3": False,
        "pooled_tests_asking": False,
    }


def test_a_users_own_method_is_tested_against_every_other_in_the_terminal():
    methods = ["a", "mine:B", "c"]
    parts = [searches(method, cost) for cost, method in enumerate(methods, 1)]
    table = boards(*parts, t=run(methods=methods))["pooled_tests_asking"]
    assert table.cells[["first", "second"]].to_numpy().tolist() == [["a", "mine:B"], ["a", "c"], methods[1:]]
    assert table.cells["efficiency %"][0] == "100.0 / 50.0"
    assert table.in_terminal


@pytest.mark.parametrize(("costs_of_b", "titles"), [([2, 2], [""]), ([2], ["linear", "svm"])])
def test_a_profile_pools_the_models_only_if_every_method_has_every_case(costs_of_b, titles):
    parts = [searches("a", 1, 1), searches("b", 2, 2)]
    parts += [searches("a", 1, 1, model="svm"), searches("b", *costs_of_b, model="svm")]
    (plot,) = [part for part in leaderboards(results(*parts)) if part.key.endswith("_profile")]
    assert [axes.get_title() for axes in plot.draw().axes] == titles


def test_a_profile_counts_the_solvable_runs_and_an_unsolved_one_never():
    runs = pd.DataFrame({"method": "a", "ratio": [1 + 1e-12, 2, 2, np.inf, np.nan]})
    (line,) = draw_profile({"": runs}).axes[0].lines
    factors, shares = line.get_data()
    assert (shares[0], shares[-1], factors[-1]) == pytest.approx((25, 75, 2.1))


def test_rejections_are_counted_by_run_and_each_reason_is_named_once():
    rejecting = {"n_rejected": [2, 1, 0], "why_rejected": ["too far; a gap", "a gap", None]}
    table = tables.rejected(results(searches("a", 1, None, None, **rejecting)))
    assert table.cells.to_numpy().tolist() == [["a", "2", "1", "a gap; too far"]]


def test_a_refusal_names_its_data_sets_unless_it_holds_on_all():
    refused = {"status": "not_applicable", "error": "No trees."}
    parts = [searches("a", None, **refused), searches("a", None, run="u", dataset="u", **refused)]
    table = tables.not_applicable(results(*parts, searches("b", None, None, **refused)))
    assert table.cells[["method", "data sets", "runs"]].to_numpy().tolist() == [
        ["a", "all", "2"],
        ["b", "t", "2"],
    ]
