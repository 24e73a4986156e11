"""Which runs are which paper's study, and the form of what is found in them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from xaibench.report.parts import Section, Table
from xaibench.report.results import Results, Run

BAYCON_DATASETS = ("diabetes", "kc2", "biodeg", "bike", "house_sales", "tecator")
XRF_DATASETS = ("yeast", "adult", "german_credit", "nursery", "iris", "breast_cancer")


@dataclass(frozen=True)
class Findings:
    """What the report says about one paper. The sentences and the tables open the report."""

    sentences: list[str]
    beside_published: list[Table]
    section: Section


def study_runs(results: Results, study: str) -> dict[str, Run]:
    """A study's runs on the paper's own data sets, in the paper's order."""
    datasets = BAYCON_DATASETS if study == "baycon" else XRF_DATASETS
    return {
        shown: run
        for name in datasets
        for shown, run in results.runs.items()
        if run.dataset["catalogue"] == name and study in _studies(run)
    }


def cautions(runs: Mapping[str, Run]) -> list[str]:
    old = [shown for shown, run in runs.items() if run.manifest["format_version"] == 1]
    if not old:
        return []
    return [
        f"Release 1 ran {', '.join(old)}, with settings that were not matched to the authors' output and "
        "with no sensitivity study. Its verdicts may come from those settings: run the config again, with "
        "`study`."
    ]


def _studies(run: Run) -> set[str]:
    """A config of release 1 could not name its study, so there it is inferred as that release did."""
    if run.manifest["format_version"] > 1:
        return {run.manifest["config"]["study"]}
    studies = {"baycon"} if run.section("counterfactuals") else set()
    xrf = run.section("xrf")
    if xrf and xrf["grid_search"] and xrf["preferences"] == "invert" and "genetic" in xrf["solvers"]:
        variants = len(xrf["similarity"]) * len(xrf["normalization"])
        studies.add(
            "xrf_trees"
            if len(xrf["forest"]["n_estimators"]) > 1
            else "xrf_ablation"
            if variants > 1
            else "xrf"
        )
    return studies
