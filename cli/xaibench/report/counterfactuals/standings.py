"""One group's methods in their order, by a measure over all cases in which a failure counts 0."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from xaibench.report.counterfactuals.cases import CASE
from xaibench.statistics import holm, paired_test, resampled_share

_TIE = 1e-6


class Standings:
    """`runs` are compared runs. A column is added for each measure, as a share between 0 and 1.

    Attributes
    ----------
    measure
        The one that ranks: `survival_share` on the lasting track, and else `efficiency`.
    methods
        The best first. Those that lack some of the cases come last, and are not among the `ranked`.
    """

    def __init__(self, runs: pd.DataFrame, track: str | None) -> None:
        self.track = track
        is_solvable = runs.ratio.notna()
        survival = pd.Series(np.nan, runs.index)
        if "survival" in runs and track in (None, "lasting"):
            is_measured = runs.survival.notna().groupby(runs.run).transform("any") | (track == "lasting")
            survival = runs.survival.fillna(0).where(is_solvable & is_measured)
        self.runs = runs.assign(
            efficiency=1 / runs.ratio,
            near_share=runs.near / 100,
            solved_share=runs.solved / 100,
            survival_share=survival,
        )
        self.measure = "survival_share" if track == "lasting" else "efficiency"
        n_cases = runs.drop_duplicates(["method", *CASE]).groupby("method", sort=False).size()
        has_all_cases = n_cases == len(runs.drop_duplicates(CASE))
        means = self.runs.groupby("method", sort=False)[self.measure].mean().round(9)
        order = pd.DataFrame({"ranked": has_all_cases, "mean": means})
        self.methods = list(order.sort_values(["ranked", "mean"], ascending=False, kind="stable").index)
        self.ranked = [method for method in self.methods if has_all_cases[method]]

    def of(self, method: str) -> pd.DataFrame:
        return self.runs[self.runs.method == method]

    def interval(self, method: str, measure: str) -> tuple[float, float, float]:
        """The mean and the ends of its interval, in percent."""
        searches = self.of(method)
        mean, low, high = resampled_share(searches[measure], searches.dataset, searches.row)
        return 100 * mean, 100 * low, 100 * high

    def paired_tests(self, own_methods: Collection[str]) -> pd.DataFrame:
        """The first method, and each of the user's own, against every other on the cases that both have.

        An explained row gives one pair of values, however many models, seeds and repeats it has.
        """
        by_case = self.runs.groupby(["dataset", *CASE, "method"])[self.measure].mean().unstack()
        references = [self.methods[0], *(method for method in self.methods[1:] if method in own_methods)]
        tests = []
        for position, first in enumerate(references):
            for second in (method for method in self.methods if method not in references[: position + 1]):
                rows = by_case[[first, second]].dropna().groupby(["dataset", "row"]).mean()
                leads = (rows[first] - rows[second]).mask(lambda lead: lead.abs() < _TIE, 0)
                counts = len(rows), int((leads > 0).sum()), int((leads < 0).sum())
                tests.append([first, second, *counts, *rows.mean(), paired_test(leads)[1]])
        columns = ["first", "second", "rows", "ahead", "behind", "mean_first", "mean_second", "p"]
        table = pd.DataFrame(tests, columns=columns).query("rows > 0")
        return table.assign(p_holm=holm(table.p))
