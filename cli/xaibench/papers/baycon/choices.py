"""The methods of a run that stand for the paper's two, and the other ways to compare them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from xaibench.report.results import Run

_CHOICE_NAMES = {
    "width": "sampling width",
    "inward_share": "inward share",
    "operators": "MOC's operators",
    "max_results": "cap on answers",
}


@dataclass(frozen=True)
class Comparison:
    """One way to set BayCon against MOC."""

    pairs: Mapping[str, tuple[str, str]]
    """For each run, the labels of the two methods."""
    counting: str = "strict"
    by_case: bool = False
    """A paired test over cases, in place of the paper's test of pooled rows."""
    by_means: bool = False
    """The printed means say which method leads, in place of the ranks that the test uses."""
    diversity: str = "n_feature_sets_all"


def labels_of(run: Run, name: str) -> list[str]:
    """The labels of one built-in method, the main one first.

    Those with a budget count only if all have one.
    """
    variants = {
        shown: variant for shown, variant in run.variants("method").items() if variant["name"] == name
    }
    free = [shown for shown, variant in variants.items() if variant["max_model_rows"] is None]
    return sorted(free or list(variants)[:1], key=lambda shown: len(variants[shown]["params"]))


def comparisons(runs: Mapping[str, Run]) -> tuple[Comparison, dict[str, Comparison]]:
    """The main comparison, and one for each other setting of either method that all runs have."""
    main, others = {}, dict[str, dict[str, tuple[str, str]]]()
    for shown, run in runs.items():
        baycons, mocs = labels_of(run, "baycon_paper"), labels_of(run, "moc")
        # The paper has no MOC on house_sales, and so claims nothing about it there.
        if baycons and mocs and run.dataset["catalogue"] != "house_sales":
            main[shown] = baycons[0], mocs[0]
            for baycon in baycons[1:]:
                others.setdefault(_choice(run, baycon, "BayCon's"), {})[shown] = baycon, mocs[0]
            for moc in mocs[1:]:
                others.setdefault(_choice(run, moc, "MOC's"), {})[shown] = baycons[0], moc
    return Comparison(main), {
        name: Comparison(pairs) for name, pairs in others.items() if len(pairs) == len(main)
    }


def _choice(run: Run, shown: str, whose: str) -> str:
    params = run.variants("method")[shown]["params"]
    if len(params) != 1:
        return f"{whose} settings: {shown}"
    ((name, value),) = params.items()
    return f"{_CHOICE_NAMES.get(name, f'{whose} {name}')}: {value}"
