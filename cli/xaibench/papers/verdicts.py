"""From the evidence on each data set, under each reasonable choice, to a verdict on a claim."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from xaibench.report.parts import Table
from xaibench.statistics import SIGNIFICANT

FOR, UNDECIDED, AGAINST = 1, 0, -1
NOT_RUN = "These runs do not include it."


def outcome(lead: float, p: float) -> int:
    """Of a test in which a positive lead is what the claim says."""
    return int(np.sign(lead)) if p < SIGNIFICANT else UNDECIDED


def interval_outcome(mean: float, reach: float) -> int:
    """Whether an interval lies wholly above 0, wholly below it, or neither."""
    return int(np.sign(mean)) if abs(mean) > reach + 1e-12 else UNDECIDED


@dataclass(frozen=True)
class Evidence:
    """What one way of running the study shows about one claim."""

    outcomes: Mapping[str, int]
    """`FOR` or `AGAINST` only where the difference is beyond noise."""
    test: str = ""
    about_most: bool = False
    """The claim is about most cases, rather than all."""

    def count(self, kind: int) -> int:
        return sum(result == kind for result in self.outcomes.values())

    @property
    def verdict(self) -> str:
        n_for, n_against, n = self.count(FOR), self.count(AGAINST), len(self.outcomes)
        if not n:
            return "not testable"
        if n_for == n or (self.about_most and n_for > n / 2):
            return "holds"
        if n_against > n_for:
            return "does not hold"
        return "holds in part" if n_for else "inconclusive"

    def __str__(self) -> str:
        if not self.outcomes:
            return NOT_RUN
        words = {FOR: "Supported", AGAINST: "Contradicted", UNDECIDED: "Within noise"}
        listed = [
            f"{word}: {', '.join(case for case, result in self.outcomes.items() if result == kind)}."
            for kind, word in words.items()
            if self.count(kind)
        ]
        return " ".join([self.test, *listed]).strip()


@dataclass(frozen=True)
class Claim:
    text: str
    short: str = ""
    """Its name in the figure."""
    main: Evidence = Evidence({})
    alternatives: Mapping[str, Evidence] = field(default_factory=dict)
    """By label, written as "choice: value"."""
    why_untestable: str | None = None

    @property
    def flips(self) -> dict[str, str]:
        """The alternatives that give another verdict."""
        verdicts = {
            name: evidence.verdict for name, evidence in self.alternatives.items() if evidence.outcomes
        }
        return {
            name: verdict
            for name, verdict in verdicts.items()
            if self.main.outcomes and verdict != self.main.verdict
        }

    @property
    def verdict(self) -> str:
        choices = dict.fromkeys(name.partition(":")[0] for name in self.flips)
        return f"depends on {', '.join(choices)}" if choices else self.main.verdict

    @property
    def evidence(self) -> str:
        if not self.flips:
            return self.why_untestable or str(self.main)
        others = "; ".join(
            f"“{verdict}” with {name.replace(':', '', 1)}" for name, verdict in self.flips.items()
        )
        return f"With our main choices: “{self.main.verdict}”. {self.main} But {others}."


def claims_table(paper: str, claims: Sequence[Claim]) -> Table:
    cells = pd.DataFrame({"claim": c.text, "verdict": c.verdict, "evidence": c.evidence} for c in claims)
    note = (
        "Computed from the CSV tables, for the paper's own method only. A case supports or contradicts a "
        "claim only beyond noise (5%). A claim holds if all cases support it, or most if it says most. It "
        "does not hold if more contradict than support it, and is inconclusive if none does either. If "
        "another reasonable choice changes the verdict, it depends on that choice."
    )
    return Table(f"{paper.lower()}_claims", f"The {paper} paper's claims", note, cells, True)


def tally(paper: str, claims: Sequence[Claim]) -> str:
    counts = Counter("depends on a choice" if claim.flips else claim.verdict for claim in claims)
    listed = ", ".join(f"{count} “{verdict}”" for verdict, count in counts.most_common())
    return f"Verdicts on the {paper} paper's {len(claims)} claims: {listed}."
