"""The methods of a run that stand for the paper's two, and the other ways to compare them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from xaibench.papers.verdicts import Choice
from xaibench.report.results import Run

Variant = Literal["program", "printed"]
_PAPERS_MOC = {"operators": "benchmark_2020"}
_TODAYS_MOC = Choice("today's MOC", "against MOC as today's R package runs it")


@dataclass(frozen=True)
class Comparison:
    """One way to set BayCon against MOC. The defaults are the paper's."""

    pairs: Mapping[str, tuple[str, str]]
    """For each run, the labels of the two methods."""
    counting: str = "paper"
    """`paper` counts a regression's near misses too, and `strict` only valid rows."""
    by_case: bool = False
    """A paired test over cases, in place of the paper's means and its test of pooled rows."""
    by_ranks: bool = False
    """The side that the U test's ranks favour wins, in place of the side with the higher mean."""
    programs_scale: bool = False
    """S_x as the authors' program computes it, in place of the printed formula."""


def variant_of(method: Mapping[str, Any]) -> str:
    return (
        "program" if method["name"] == "baycon_program" else str(method["params"].get("variant", "printed"))
    )


def _labels(run: Run, *names: str) -> dict[str, dict[str, Any]]:
    """These built-in methods by label, the plainest first. Those with a budget count only if all have one."""
    methods = [(shown, method) for shown, method in run.variants("method").items() if method["name"] in names]
    free = [(shown, method) for shown, method in methods if method["max_model_rows"] is None]
    return dict(sorted(free or methods[:1], key=lambda pair: len(pair[1]["params"])))


def baycon_labels(run: Run, variant: Variant) -> list[str]:
    methods = _labels(run, "baycon_program", "baycon_paper")
    return [shown for shown, method in methods.items() if variant_of(method) == variant]


def moc_labels(run: Run) -> list[str]:
    """The MOC that the paper ran comes first, if the run has it."""
    methods = _labels(run, "moc")
    return sorted(methods, key=lambda shown: methods[shown]["params"] != _PAPERS_MOC)


def judged_variant(runs: Mapping[str, Run]) -> Variant:
    """The paper's tables come from its authors' program. Runs without it are judged by what they have."""
    return "program" if any(baycon_labels(run, "program") for run in runs.values()) else "printed"


def comparisons(runs: Mapping[str, Run], variant: Variant) -> tuple[Comparison, dict[Choice, Comparison]]:
    """The paper's comparison, and one for each other setting of either method that all runs have."""
    main: dict[str, tuple[str, str]] = {}
    others: dict[Choice, dict[str, tuple[str, str]]] = {}
    for shown, run in runs.items():
        baycons = baycon_labels(run, variant)
        mocs = moc_labels(run)
        # The paper has no MOC on house_sales, and so claims nothing about it there.
        if baycons and mocs and run.dataset["catalogue"] != "house_sales":
            main[shown] = baycons[0], mocs[0]
            for baycon in baycons[1:]:
                others.setdefault(_choice(run, baycon), {})[shown] = baycon, mocs[0]
            for moc in mocs[1:]:
                others.setdefault(_choice(run, moc), {})[shown] = baycons[0], moc
    complete = {choice: Comparison(pairs) for choice, pairs in others.items() if len(pairs) == len(main)}
    return Comparison(main), complete


def _choice(run: Run, shown: str) -> Choice:
    method = run.variants("method")[shown]
    if method["name"] == "moc" and not method["params"]:
        return _TODAYS_MOC
    whose = "MOC" if method["name"] == "moc" else "BayCon"
    settings = ", ".join(f"{name} = {value}" for name, value in method["params"].items()) or shown
    return Choice(f"{whose}: {settings}", f"when {whose} has {settings}")
