"""runs.csv and its summaries, from records whose results are given."""

import numpy as np
import pytest

from xaibench.config.components import MethodSpec
from xaibench.experiments.counterfactual.columns import ExtraColumns
from xaibench.experiments.counterfactual.tables import counterfactual_tables
from xaibench.running.jobs import Record

USUAL = {"dataset": "d", "model": "m", "method": "a", "row": 0, "target": "t", "repeat": 0, "seed": 0}


def record(status="found", cost=None, result=None, **labels):
    found = {} if cost is None else {"best_cost": cost, "best_score": 0.5, "merit": 1 / (1 + cost)}
    ending = status if status in ("timeout", "failed", "missing") else "done"
    return Record("", "search", USUAL | labels, ending, 1, {"status": status} | found | (result or {}))


def table(name, *records):
    return counterfactual_tables(records, ExtraColumns())[f"{name}.csv"]


@pytest.mark.parametrize(
    ("other_status", "other_labels", "status"),
    [
        ("found", {}, "not_found"),
        ("not_found", {}, "not_found"),
        ("timeout", {}, "not_found"),
        ("found", {"seed": 1}, "not_found"),
        ("already_met", {}, "not_applicable"),
        ("failed", {}, "not_applicable"),
        ("found", {"dataset": "other"}, "not_applicable"),
        ("found", {"model": "other"}, "not_applicable"),
        ("found", {"method": "other"}, "not_applicable"),
        ("found", {"target": "other"}, "not_applicable"),
    ],
)
def test_a_refusal_is_a_failure_only_if_the_method_searched_for_a_like_row(
    other_status, other_labels, status
):
    runs = table("runs", record("not_applicable"), record(other_status, row=1, **other_labels))
    assert runs.status.tolist() == [status, other_status]


def test_an_optimum_holds_for_its_own_case_alone():
    others = [{"dataset": "other"}, {"model": "other"}, {"seed": 1}, {"row": 1}, {"target": "other"}]
    proved = record(cost=2, result={"proof": "optimal"}, method="exact")
    runs = table("runs", proved, record(cost=3, repeat=1), *(record(cost=3, **labels) for labels in others))
    assert runs.optimum_gap.tolist() == pytest.approx([0, 0.5, *[np.nan] * 5], nan_ok=True)


@pytest.mark.parametrize(
    ("claims", "gap"),
    [
        ([{"proof": "optimal"}, {"optimal": True}], 3),
        ([{"proof": "bound"}, {"optimal": True}], 1),
        ([{"proof": "bound"}, {"optimal": False}], np.nan),
    ],
)
def test_the_gap_is_over_a_proven_optimum_or_else_the_grids(claims, gap):
    exact = record(cost=1, result=claims[0], method="exact")
    grid = record(cost=2, result=claims[1], method="grid")
    assert table("runs", record(cost=4), exact, grid).optimum_gap[0] == pytest.approx(gap, nan_ok=True)


def test_a_free_optimum_has_no_gap():
    assert table("runs", record(cost=0, result={"proof": "optimal"})).optimum_gap.tolist() == [0]


def test_a_failure_counts_as_unsolved_and_a_search_with_nothing_to_solve_does_not_count():
    unsolved = [record(status, row=row) for row, status in enumerate(["failed", "already_met", "missing"], 1)]
    scores = table("scores", record(cost=3), *unsolved)
    assert (scores.solved_share[0], scores.best_score_all[0]) == (0.5, 0.125)


def test_a_run_with_tracks_has_no_table_that_compares_across_them():
    specs = [MethodSpec(name="a", track="asking"), MethodSpec(name="b", track="reading")]
    extra = ExtraColumns(methods=[spec.variants()[0] for spec in specs], metrics=["l0"])
    tables = counterfactual_tables([record(cost=1), record(cost=1, method="b")], extra)
    assert set(tables) == {"runs.csv", "counterfactuals.csv", "runtimes.csv"}
