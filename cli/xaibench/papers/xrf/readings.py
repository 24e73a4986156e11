"""The XRF studies' forests under one set of choices, and paired differences between them."""

import itertools
from dataclasses import dataclass
from typing import Any

import pandas as pd

from xaibench.papers.studies import study_runs
from xaibench.papers.verdicts import (
    UNDECIDED,
    interval_outcome,
)
from xaibench.report.results import Results
from xaibench.statistics import half_interval


@dataclass(frozen=True)
class Reading:
    """One way to run the studies and to read the paper's words."""

    results: Results
    alternative: str | None = None
    visible: float = 0.02
    """The least change of importance, or of XS, that would show in the paper's figures."""
    other_baseline: bool = False
    """Performance is set against the smallest α, and XS against the plain forest: the other way round."""
    largest_alpha_only: bool = False
    """In the study of forest sizes, in place of the mean over all α."""
    steering_counts: bool = True
    """Whether a variant that is more accurate only because it steers less is thereby not better."""

    def tables(self, name: str, study: str) -> dict[str, pd.DataFrame]:
        """For each run of the study, the rows of the plain forest and the genetic solver."""
        found = {}
        for shown in study_runs(self.results, study):
            table = self.results.table(name, [shown])
            chosen = (
                table.alternative.isna()
                if self.alternative is None
                else table.alternative == self.alternative
            )
            table = table[chosen & table.solver.isin(["plain", "genetic"])]
            table = table[table.status == "done"] if "status" in table else table
            if (table.solver == "genetic").any():
                found[shown] = table
        return found

    def curves(self, measure: str) -> dict[str, pd.DataFrame]:
        """For each run of the main study: seeds × forests, the plain one first and then by rising α."""
        curves = {}
        for shown, table in self.tables("xrf_runs", "xrf").items():
            curve = (
                table.assign(alpha=table.alpha.fillna(PLAIN)).pivot_table(measure, "repeat", "alpha").dropna()
            )
            if PLAIN in curve and min(curve.shape) > 1:
                curves[shown] = curve
        return curves

    def dataset(self, shown: str) -> dict[str, Any]:
        return self.results.runs[shown].dataset


PLAIN = -1.0
"""Stands for the plain forest among the values of α."""


def rises(differences: pd.Series) -> int:
    """Whether paired differences, one a seed, are above 0 or below it beyond noise."""
    if len(differences) < 2:
        return UNDECIDED
    return interval_outcome(differences.mean(), half_interval(differences.std(), len(differences)))


def steps(curve: pd.DataFrame) -> list[int]:
    """`rises` from each α to the next."""
    return [rises(curve[later] - curve[earlier]) for earlier, later in itertools.pairwise(curve.columns[1:])]
