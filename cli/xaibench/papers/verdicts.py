"""A claim's verdict under its paper's own protocol and, apart from it, whether that verdict is robust."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from xaibench.io.formatting import NOTHING
from xaibench.report.parts import Table
from xaibench.statistics import SIGNIFICANT

FOR, UNDECIDED, AGAINST = 1, 0, -1
REPRODUCED, IN_PART, NOT_REPRODUCED, NOT_RUN = "reproduced", "in part", "not reproduced", "not run"


def outcome(lead: float, p: float) -> int:
    """Whether a test supports a claim that says that the lead is positive, contradicts it, or neither."""
    return int(np.sign(lead)) if p < SIGNIFICANT else UNDECIDED


def interval_outcome(mean: float, half_width: float) -> int:
    """Whether an interval lies wholly above 0, wholly below it, or neither."""
    return int(np.sign(mean)) if abs(mean) > half_width + 1e-12 else UNDECIDED


@dataclass(frozen=True)
class Evidence:
    """What one way of running the study shows about one claim."""

    outcomes: Mapping[str, int]
    """For each case, whether it supports the claim, contradicts it, or does neither."""
    test: str = ""
    """How a case is judged."""
    figures: str = ""
    about_most: bool = False
    """The claim is about most cases, rather than all."""

    def count(self, kind: int) -> int:
        return sum(result == kind for result in self.outcomes.values())

    @property
    def tally(self) -> str:
        return f"{self.count(FOR)} for and {self.count(AGAINST)} against, of {len(self.outcomes)}"

    @property
    def support(self) -> float:
        """The share of cases that support the claim."""
        return self.count(FOR) / len(self.outcomes)

    @property
    def verdict(self) -> str:
        n_for = self.count(FOR)
        n_cases = len(self.outcomes)
        if not n_cases:
            return NOT_RUN
        if n_for == n_cases or (self.about_most and n_for > n_cases / 2):
            return REPRODUCED
        if not n_for or self.count(AGAINST) > n_for:
            return NOT_REPRODUCED
        return IN_PART

    def __str__(self) -> str:
        words = {FOR: "Supported", AGAINST: "Contradicted", UNDECIDED: "Within noise"}
        listed = [
            f"{word}: {', '.join(case for case, result in self.outcomes.items() if result == kind)}."
            for kind, word in words.items()
            if self.count(kind)
        ]
        return " ".join(part for part in (self.test, self.figures, *listed) if part)


@dataclass(frozen=True)
class Choice:
    """One thing done otherwise than in the paper's protocol."""

    label: str
    """Its heading in the figure."""
    when: str
    """How it ends a sentence: "when only valid rows count"."""


@dataclass(frozen=True)
class Claim:
    text: str
    place: str
    """Where the paper makes it."""
    short: str
    """Its name in the figure and in the summary."""
    main: Evidence = Evidence({})
    """This alone gives the verdict."""
    alternatives: Mapping[Choice, Evidence] = field(default_factory=dict)
    cases: str = "data sets"
    """What its cases are."""
    basis: str = "under the paper's protocol"
    """What gives the verdict."""

    @property
    def verdict(self) -> str:
        return self.main.verdict

    @property
    def tried(self) -> dict[Choice, Evidence]:
        """The alternatives that bear on the claim."""
        if not self.main.outcomes:
            return {}
        return {choice: evidence for choice, evidence in self.alternatives.items() if evidence.outcomes}

    @property
    def flips(self) -> list[Choice]:
        """The choices that give another verdict."""
        return [choice for choice, evidence in self.tried.items() if evidence.verdict != self.verdict]

    @property
    def robustness(self) -> str:
        """A sentence on the choice that matters most: of those that change the verdict, if any do, the one
        that moves the share of supporting cases furthest."""
        if not (tried := self.tried):
            if self.basis == Claim.basis or not self.main.outcomes:
                return "No other choice was tried." if self.main.outcomes else NOTHING
            return f"Only {len(self.main.outcomes)} cases, {self.basis}."
        choice = max(self.flips or tried, key=lambda one: abs(tried[one].support - self.main.support))
        main, other = self.main, tried[choice]
        if not self.flips and other.support == main.support:
            return f"Robust: it is the same under every other choice tried ({len(tried)})."
        opening = "Not robust" if self.flips else "Robust, though the count moves"
        if len(main.outcomes) == 1:
            sentence = f"{opening}: {main.verdict} {self.basis}, but {other.verdict} {choice.when}."
            if other.figures in ("", main.figures):
                return f"{sentence} {main.figures}".strip()
            return (
                f"{sentence} {main.figures} With that choice, {other.figures[0].lower()}{other.figures[1:]}"
            )
        outcome = f", which is “{other.verdict}”" if self.flips else ""
        return f"{opening}: {main.tally} {self.cases} {self.basis}; {other.tally} {choice.when}{outcome}."

    @property
    def evidence(self) -> str:
        return str(self.main) if self.main.outcomes else "These runs do not include it."


def claims_tables(paper: str, claims: Sequence[Claim]) -> list[Table]:
    """The verdicts, and the evidence for them."""
    verdicts = pd.DataFrame(
        {"claim": claim.text, "place": claim.place, "verdict": claim.verdict, "robustness": claim.robustness}
        for claim in claims
    )
    rules = (
        "A verdict comes from the paper's own protocol and counting, unless it names another basis. "
        "A claim is reproduced if all "
        "cases support it, or most if it says most. It is not reproduced if none does, or if more contradict "
        "than support it. Otherwise it is reproduced in part. It is robust if no other choice changes the "
        "verdict."
    )
    evidence = pd.DataFrame({"claim": claim.short, "evidence": claim.evidence} for claim in claims)
    key = paper.lower()
    return [
        Table(f"{key}_claims", f"The {paper} paper's claims", rules, verdicts, True),
        Table(f"{key}_evidence", f"The evidence on the {paper} paper's claims", "", evidence),
    ]


def verdicts_sentence(paper: str, claims: Sequence[Claim]) -> str:
    parts = []
    for verdict in (REPRODUCED, IN_PART, NOT_REPRODUCED, NOT_RUN):
        if names := [claim.short for claim in claims if claim.verdict == verdict]:
            wording = "reproduced in part" if verdict == IN_PART else verdict
            parts.append(f"{len(names)} {'is' if len(names) == 1 else 'are'} {wording} ({'; '.join(names)})")
    return (
        f"Of the {paper} paper's {len(claims)} claims, {_listed(parts)}. They are tested on our own versions "
        "of the methods, as near to its protocol as we could."
    )


def robustness_sentence(paper: str, claims: Sequence[Claim]) -> list[str]:
    """One sentence, or none if no other choice was tried."""
    tested = [claim for claim in claims if claim.tried]
    if not tested:
        return []
    n_robust = sum(not claim.flips for claim in tested)
    sentence = f"{n_robust} of {len(tested)} {paper} verdicts stay the same under every other choice tried"
    flips = Counter(choice for claim in tested for choice in claim.flips)
    if not flips:
        return [f"{sentence}."]
    choice, n_changed = flips.most_common(1)[0]
    sentence += f". The choice that matters most changes {n_changed}: {choice.when}"
    doubtful = [f"“{claim.short}”" for claim in tested if claim.verdict == NOT_REPRODUCED and claim.flips]
    if doubtful:
        sentence += f". Not reproduced, but only under some choices: {_listed(doubtful)}"
    return [f"{sentence}."]


def _listed(parts: Sequence[str]) -> str:
    return parts[0] if len(parts) == 1 else f"{', '.join(parts[:-1])} and {parts[-1]}"
