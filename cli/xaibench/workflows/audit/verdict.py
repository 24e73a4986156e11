"""The checks of a whole audit, in words; and its advice under another model."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from baycon_core import Target
from xaibench.errors import BadInput
from xaibench.io.files import unescape
from xaibench.registry.survival import meets
from xaibench.workflows.audit.findings import share
from xaibench.workflows.audit.groups import groups_by
from xaibench.workflows.audit.subject import fingerprints
from xaibench.workflows.audit.verification import ROWS_FOR_A_PROOF, answer_row, faults, proofs_checked
from xaibench.workflows.explained_model import open_model
from xaibench.workflows.recourse import Recourse

_NEEDED = ("row", "status", "changes", "cost", "n_changed", "probability", "new_prediction")


@dataclass(frozen=True)
class Checked:
    faults: list[str]
    sentences: list[str]


def read_answers(path: Path) -> pd.DataFrame:
    """As text, indexed by the row."""
    lines = pd.read_csv(path, dtype=object, keep_default_na=False, na_values=[""]).map(unescape)
    if absent := [name for name in _NEEDED if name not in lines]:
        raise BadInput(f"{path} lacks its column {absent[0]!r}.")
    return lines.set_axis(pd.to_numeric(lines.row, errors="coerce"))


def check(
    parts: Sequence[Recourse], recorded: dict[str, Any], lines: pd.DataFrame, most_proofs: int
) -> Checked:
    found = json.loads(json.dumps(fingerprints(parts)))
    wrong = [f"Changed since the audit: {name}." for name, value in recorded.items() if found[name] != value]
    if sorted(lines.index) != sorted(row for part in parts for row in part.applicants.X.index):
        return Checked(
            [*wrong, "answers.csv does not have one line for each audited row."], ["The audit fails."]
        )
    claims = lines[lines.reindex(columns=["proof"]).proof.notna() | (lines.status == "infeasible")]
    tried = claims.sample(min(most_proofs, len(claims)), random_state=0).sort_index()
    n_proved = 0
    for part in parts:
        own = part.applicants.X.index
        wrong += [f"{part.applicants.name(row)}: {fault}." for row, fault in faults(part, lines.loc[own])]
        for row, is_proved, fault in proofs_checked(part, tried[tried.index.isin(own)]) if len(tried) else ():
            n_proved += is_proved
            if fault is not None:
                wrong.append(f"{part.applicants.name(row)}: {fault}.")
    sentences = [
        f"Checked the decision on {len(lines):,} rows, and {(lines.status == 'found').sum():,} answers "
        f"against the model, the constraints and their costs.",
        "The reasons, the other tables and the page were not checked.",
    ]
    if len(claims):
        sentences.insert(1, _on_proofs(len(claims), len(tried), n_proved))
    failure = f"The audit fails {len(wrong):,} check{'s' * (len(wrong) != 1)}."
    sentences.append(failure if wrong else "The audit passes.")
    return Checked(wrong, sentences)


def _on_proofs(n_claimed: int, n_tried: int, n_proved: int) -> str:
    text = f"Of {n_claimed:,} proofs, {n_proved:,} were proved again"
    text += " by asking the model about every cheaper row."
    if n_proved < n_tried:
        text += f" For {n_tried - n_proved:,} more, only {ROWS_FOR_A_PROOF:,} of those rows were asked about."
    if n_tried < n_claimed:
        text += f" {n_claimed - n_tried:,} were not tried; --proofs sets how many are."
    return text


def under_challenger(
    parts: Sequence[Recourse], lines: pd.DataFrame, name: str, by: Sequence[str]
) -> pd.DataFrame:
    """How many answers hold, in all and by group. The challenger gets the audit's cut-off and classes."""
    first = parts[0]
    assert isinstance(first.target, Target)
    model = open_model(replace(first.model, model=name), replace(first.dataset, X=first.explained.X))
    found = lines[lines.status == "found"]
    answers = [
        answer_row(part, line)
        for part in parts
        for _, line in found[found.index.isin(part.applicants.X.index)].iterrows()
    ]
    holds = pd.Series(dtype=bool)
    if answers:
        rows = pd.concat(answers)
        holds = pd.Series(meets(model, rows, first.target, None), rows.index)
    groups = groups_by(pd.concat([part.applicants.groups for part in parts]), by).loc[holds.index]
    members = {"all": holds}
    for column in groups:
        members |= {f"{column}: {group}": own for group, own in holds.groupby(groups[column], observed=True)}
    return pd.DataFrame(
        {"group": group, "answers": len(own), "hold": int(own.sum()), "share": share(own.mean())}
        for group, own in members.items()
    )
