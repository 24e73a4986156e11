"""The checks of a whole audit: the model bears out its records, and they give its tables and its page."""

import io
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from baycon_core import RowResult
from xaibench.io.files import to_csv, unescape
from xaibench.report import output
from xaibench.running.store import FLOAT_FORMAT, Store
from xaibench.workflows.advice import N_REASONS, Advice
from xaibench.workflows.audit.comparisons import EXPLAINED
from xaibench.workflows.audit.page import TITLE, page_sections
from xaibench.workflows.audit.plan import Audit, lines_of
from xaibench.workflows.audit.rebuilding import ROWS_FOR_A_PROOF, proofs_checked, rebuilt_answers
from xaibench.workflows.project import Fold

_SAME_NUMBER, _SAME_OUTPUT = 2e-9, 1e-5
"""Relative tolerances. A table has ten digits, and a model's output hangs on the processor."""
_OUTPUTS = ("prediction", "new_prediction", "probability")
_OF_PROOFS = ["proof", "lower_bound", "scope", "opening"]
_REASON = r"^reason_\d$"
_IMAGE = re.compile(r"(?<=data:image/png;base64,)[^\"]*")


class Verification:
    """`stored` is the manifest's part on the audit. `advised` has the rows of the answers that passed."""

    def __init__(self, audit: Audit, folder: Path, stored: dict[str, Any], most_proofs: int) -> None:
        self._audit, self._folder = audit, folder
        self._made_otherwise = stored.get("made_otherwise")
        self.advised: list[pd.DataFrame] = []
        self.sentences: list[str] = []
        now = json.loads(json.dumps(audit.fingerprints))
        changed = [name for name, value in stored["fingerprints"].items() if now[name] != value]
        self.faults = [f"Changed since the audit: {name}." for name in changed]
        if "the audited rows" in changed:
            return
        records = [one for one in Store(folder).load(stored["job_ids"]).values() if one.result]
        tables = audit.tabulate(records)
        n_lacking = (audit.answers.status[audit.chosen] == "not_sampled").sum()
        if n_lacking and not changed:
            self.faults.append(
                f"The audit is unfinished or has lost records: {folder / 'jobs'} has none for "
                f"{n_lacking:,} rows. Its bench audit command does the rest."
            )
            return
        self._check_lines(most_proofs)
        for name, table in tables.items():
            self.faults += self._faults_of_table(name, table)
        if self._made_otherwise:
            self.sentences.append(f"{self._made_otherwise} Its reasons, intervals and page were not checked.")
            return
        audit.notes, audit.versions = stored["notes"], stored["versions"]
        self.faults += self._faults_of_page()
        self.sentences.append(
            "Worked out the three tables and the page's text again, and compared every cell."
        )

    def _check_lines(self, most_proofs: int) -> None:
        audit, lines = self._audit, self._audit.answers
        claims = lines[lines.reindex(columns=["proof"]).proof.notna() | (lines.status == "infeasible")]
        tried = claims.sample(min(most_proofs, len(claims)), random_state=0).sort_index()
        faults: list[tuple[int, str]] = []
        n_proved = 0
        for fold in audit.project.folds:
            faults += self._faults_of_lines(fold, lines.loc[fold.rows.index])
            own = tried[tried.index.isin(fold.rows.index)]
            for row, is_proved, fault in proofs_checked(fold, own, audit.target) if len(own) else ():
                n_proved += is_proved
                faults += [(row, fault)] if fault else []
        self.faults += [f"{audit.project.applicants.name(row)}: {fault}." for row, fault in faults]
        statuses = lines.status.mask(lines.index.isin(self._written_as_failed()), "failed")
        n_failed, n_found = ((statuses == status).sum() for status in ("failed", "found"))
        self.sentences.append(
            f"Checked the decision on {len(lines) - n_failed:,} rows, and {n_found:,} "
            "answers against the model, the constraints and their costs."
        )
        if n_failed:
            self.sentences.append(f"{n_failed:,} rows failed in the audit, so nothing of them was checked.")
        if n_failed == len(lines):
            self.faults.append("No row of the audit has a decision.")
        if len(claims):
            self.sentences.append(_on_proofs(len(claims), len(tried), n_proved))

    def _written_as_failed(self) -> list[int]:
        """A reader takes these for unchecked, whatever their records say."""
        try:
            return np.flatnonzero(_read_text(self._folder / "answers.csv")["status"] == "failed").tolist()
        except (OSError, ValueError, KeyError):  # the check of the table says what is wrong
            return []

    def _faults_of_lines(self, fold: Fold, lines: pd.DataFrame) -> Iterator[tuple[int, str]]:
        audit, lines = self._audit, lines[lines.status.isin([*EXPLAINED, "already_met"])]
        decided = audit.screened.loc[lines.index]
        is_met = decided.status == "already_met"
        for row in lines.index[is_met != (lines.status == "already_met")]:
            yield row, f"its status is {lines.status[row]}, but the model decides otherwise"
        yield from _faults_of_records(lines[["prediction"]], decided[["prediction"]])
        yield from self._faults_of_answers(fold, lines[(lines.status == "found") & ~is_met])
        if not self._made_otherwise:
            yield from self._faults_of_reasons(fold, lines.filter(regex=_REASON).dropna(how="all"))

    def _faults_of_answers(self, fold: Fold, lines: pd.DataFrame) -> Iterator[tuple[int, str]]:
        target, passed = self._audit.target, []
        for row, answer in rebuilt_answers(fold, lines, target):
            if isinstance(answer, str):
                yield row, answer
            else:
                has_region = pd.notna(lines.get("region_proved", {}).get(row))
                regions = {0: fold.explainer.region(answer)} if has_region else {}
                passed.append(Advice(RowResult(row, answer), None, regions))
                self.advised.append(answer.counterfactuals.set_axis([row]))
        rebuilt = lines_of(passed, target, self._audit.future_of(fold))
        checked_elsewhere = ["prediction", *_OF_PROOFS, *lines.filter(regex=_REASON)]
        if self._made_otherwise and len(self._audit.project.spec.actions) > 1:
            checked_elsewhere.append("changes")  # the words for two actions on one column
        recorded = lines.loc[rebuilt.index]
        yield from _faults_of_records(
            *(one.drop(columns=checked_elsewhere, errors="ignore") for one in (recorded, rebuilt))
        )

    def _faults_of_reasons(self, fold: Fold, recorded: pd.DataFrame) -> Iterator[tuple[int, str]]:
        lines = []
        for row in recorded.index:
            reasons = fold.explainer.reason_list(fold.rows.loc[[row]], self._audit.target, N_REASONS) or []
            lines.append(dict(zip(recorded, (reason.feature for reason in reasons), strict=False)))
        return _faults_of_records(recorded, pd.DataFrame(lines, recorded.index, dtype=object))

    def _faults_of_table(self, name: str, table: pd.DataFrame) -> Iterator[str]:
        try:
            written = _read_text(self._folder / name)
        except (OSError, ValueError):
            yield f"{name} is missing or damaged."
            return
        expected = _as_text(table)
        if len(written) != len(expected):
            yield f"{name} has {len(written):,} lines, and should have {len(expected):,}."
            return
        if self._made_otherwise and name == "groups.csv":
            written, expected = (one.filter(regex="(?<!_low)(?<!_high)$") for one in (written, expected))
        for position, column, cell, value in _differences(written, expected, ["prediction"]):
            is_a_row = name == "answers.csv"
            place = self._audit.project.applicants.name(position) if is_a_row else f"Line {position + 2}"
            yield f"{place}: {name} gives its {column} as {cell!r}, but it is {value!r}."

    def _faults_of_page(self) -> Iterator[str]:
        path = self._folder / "audit.html"
        if not path.is_file():
            yield "audit.html is missing."
            return
        written = _IMAGE.sub("", path.read_text("utf-8", "replace"))
        if written.splitlines() != output.page(page_sections(self._audit), TITLE, {}).splitlines():
            yield "audit.html does not say what the records give."


def _faults_of_records(recorded: pd.DataFrame, true: pd.DataFrame) -> Iterator[tuple[int, str]]:
    texts = [_as_text(table.rename_axis("row").reset_index()) for table in (recorded, true)]
    for position, column, cell, value in _differences(texts[0], texts[1], _OUTPUTS):
        yield recorded.index[position], f"its record gives its {column} as {cell!r}, but it is {value!r}"


def _read_text(source: Any) -> pd.DataFrame:
    return pd.read_csv(source, dtype=object, keep_default_na=False).fillna("").map(unescape)


def _as_text(table: pd.DataFrame) -> pd.DataFrame:
    return _read_text(io.StringIO(to_csv(table, FLOAT_FORMAT)))


def _differences(said: pd.DataFrame, true: pd.DataFrame, outputs: Any) -> Iterator[tuple[int, str, str, str]]:
    """Each cell that differs: its line, column and two texts. A number may be written in another way."""
    columns = said.columns.union(true.columns, sort=False)
    said, true = (table.reindex(columns=columns, fill_value="") for table in (said, true))
    for column in columns:
        one, other = (pd.to_numeric(table[column], errors="coerce").astype(float) for table in (said, true))
        tolerance = _SAME_OUTPUT if column in outputs else _SAME_NUMBER
        are_whole = (one % 1 == 0) & (other % 1 == 0)  # such as counts and IDs
        is_near = np.isclose(one, other, np.where(are_whole, 0, tolerance), atol=0)
        for position in np.flatnonzero((said[column] != true[column]).to_numpy() & ~is_near):
            yield int(position), column, said[column].iloc[position], true[column].iloc[position]


def _on_proofs(n_claimed: int, n_tried: int, n_proved: int) -> str:
    text = f"Of {n_claimed:,} proofs, {n_proved:,} were proved again"
    text += " by asking the model about every cheaper row."
    if n_proved < n_tried:
        text += f" For {n_tried - n_proved:,} more, only {ROWS_FOR_A_PROOF:,} of those rows were asked about."
    if n_tried < n_claimed:
        text += f" {n_claimed - n_tried:,} were not tried; --proofs sets how many are."
    return text
