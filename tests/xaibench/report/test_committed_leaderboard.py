"""results/leaderboard, as a clone has it, against the page that quotes it and the results that ship."""

import json
import lzma
import shutil

import pandas as pd
import pytest

from samples import ROOT
from xaibench.config.loading import load_configs
from xaibench.experiments import make_experiment
from xaibench.registry.methods import METHODS
from xaibench.report.counterfactuals.leaderboard import leaderboards
from xaibench.report.results import load_results


def test_the_page_quotes_the_committed_run(tmp_path):
    left_out = shutil.ignore_patterns("jobs", "answers", "export", "counterfactuals.csv")
    results = load_results([shutil.copytree(ROOT / "results/leaderboard", tmp_path / "run", ignore=left_out)])
    boards = {part.key: part for part in leaderboards(results)}
    page = (ROOT / "docs/reference/leaderboard.md").read_text("utf-8")
    assert "241 distinct rows" in page and "241 distinct rows" in boards["leaderboard_asking_all"].note
    for track, measure in (
        ("asking", "efficiency %"),
        ("reading", "efficiency %"),
        ("lasting", "survival %"),
    ):
        l1, sparse = (
            boards[f"leaderboard_{cost}{track}_all"].cells.set_index("method") for cost in ("", "sparse_")
        )
        for method in l1.index:
            (line,) = [line for line in page.splitlines() if line.startswith(f"| `{method}` |")]
            assert f"| {l1[measure][method]} | {sparse[measure][method]} |" in line


def test_every_method_is_listed_and_its_results_are_published():
    """If this fails after a method's version was raised, run `make leaderboard`."""
    ((config, folder),) = load_configs(
        ["leaderboard"], ["dataset=[diabetes, german_credit, breast_cancer, yeast]"]
    )
    assert {method.name for method in config.counterfactuals.methods} == METHODS.keys()
    searches = make_experiment(config.with_searches(published=None), folder).searches
    published = json.loads(lzma.decompress((ROOT / "configs/leaderboard.json.xz").read_bytes()))
    assert {search.job.labels["method"] for search in searches if search.key not in published} == set()


@pytest.mark.parametrize("folder", ["leaderboard", "leaderboard/sparse"])
def test_no_answer_refutes_a_proof(folder):
    """treecf is left out: it stops just past a threshold, which is finer than the proofs' precision."""
    runs = pd.read_csv(ROOT / "results" / folder / "runs.csv", low_memory=False).query("method != 'treecf'")
    cases = runs.groupby(["dataset", "model", "row"])
    bounds = runs.query("method == 'exact'").set_index(["dataset", "model", "row"]).lower_bound
    assert (bounds - cases.best_cost.min()).max() < 2e-6
