"""An audit as jobs of some hundred rows each, and their records as its two tables."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import sklearn

from baycon_core import Explainer, InputError, ModelAdapter, RowResult, Target, audit_answers, audit_groups
from xaibench import __version__
from xaibench.errors import BadInput
from xaibench.io.files import digest
from xaibench.registry.survival import future_models, meets, survival_shares
from xaibench.running.jobs import Job, Record, Shared
from xaibench.running.run import Plan
from xaibench.workflows.applicants import Applicants
from xaibench.workflows.audit.comparisons import EXPLAINED, compare_groups
from xaibench.workflows.audit.groups import groups_by
from xaibench.workflows.audit.subject import fingerprints
from xaibench.workflows.recourse import Recourse, SearchRequest, training_rows

VERSION = 4
"""Raised whenever a job's record changes, so that stored ones are not reused."""
ROWS_A_JOB, ROWS_A_PROOF_JOB = 256, 32
PROOF_SECONDS = 10
"""For each row, unless --max-seconds says otherwise."""
_SECONDS_WITHOUT_A_BUDGET = 120
_SCREENED_AT_ONCE = 5000
_SECONDS_TO_COMPILE = 30
N_REASONS = 4


class Audit:
    """`answers`, `groups` and `comparisons` are the tables as they were last written.

    `parts` share the rows among them. There are several if each fold has a model of its own. `command` is
    what `bench verify` needs to open them again.
    """

    def __init__(self, parts: Sequence[Recourse], sample: int | None, command: dict[str, Any]) -> None:
        self.parts = parts
        self.recourse = recourse = parts[0]
        if not isinstance(recourse.target, Target):
            raise BadInput(
                f"An audit needs one range for all rows: --to {recourse.target:g}.. or --to "
                f"..{recourse.target:g}."
            )
        self.target = recourse.target
        self.proves = recourse.search.method == "exact"
        self.command = command
        self.fingerprints = fingerprints(parts)
        self.ids = None if recourse.applicants.ids is None else _joined(part.applicants.ids for part in parts)
        self._given_groups = _joined(part.applicants.groups for part in parts)
        self.by = groups_by(self._given_groups, command["options"]["by"])
        self._screened = _joined(
            _screened(part.explained.model, part.applicants, self.target) for part in parts
        )
        self._chosen = np.flatnonzero(self._screened.status == "not_sampled")
        if sample is not None and sample < len(self._chosen):
            self._chosen = np.sort(
                np.random.default_rng(recourse.search.seed).permutation(self._chosen)[:sample]
            )
        self._rows_of_job: dict[str, pd.Index] = {}
        self.answers = self.groups = self.comparisons = pd.DataFrame()

    def name_of(self, column: Any) -> str:
        return self.recourse.labels.get(column, str(column))

    def unit_of(self, column: Any) -> str:
        """The column's unit, with the space before it."""
        label = self.recourse.spec.labels.get(column)
        return f" {label.unit}" if label and label.unit else ""

    def plan(self) -> Plan:
        recourse = self.recourse
        search = replace(
            recourse.search,
            max_seconds=recourse.search.max_seconds or (PROOF_SECONDS if self.proves else None),
        )
        settings = {
            "model": asdict(recourse.model),
            "search": asdict(search),
            "constraints": recourse.spec.model_dump(exclude_defaults=True),
        }
        versions = VERSION, __version__, sklearn.__version__, recourse.explainer.version
        models = {name: value for name, value in self.fingerprints.items() if name != "the audited rows"}
        jobs = [
            job
            for number, part in enumerate(self.parts)
            for job in self._jobs(part, search, digest(versions, models, settings, number))
        ]
        manifest = {"audit": settings | {"command": self.command, "fingerprints": self.fingerprints}}
        return Plan("audit", jobs, self._tabulate, manifest)

    def _jobs(self, part: Recourse, search: SearchRequest, key: str) -> Iterator[Job]:
        retrains = part.spec.retrain > 0
        future = (
            future_models(part.explained.model, *training_rows(part.explained, part.dataset))
            if retrains
            else []
        )
        needs = (
            Shared(key, "the explainer", part.explainer.with_seed(search.seed)),
            Shared(f"future {key}", "the retrained models", future),
        )
        chosen = part.applicants.X[part.applicants.X.index.isin(self._chosen)]
        size = ROWS_A_PROOF_JOB if self.proves or retrains else ROWS_A_JOB
        seconds_a_row = 2 * search.max_seconds + 1 if search.max_seconds else _SECONDS_WITHOUT_A_BUDGET
        for start in range(0, len(chosen), size):
            rows = chosen.iloc[start : start + size]
            labels = {"first_row": int(rows.index[0]), "last_row": int(rows.index[-1])}
            run = partial(explain_rows, rows, self.target, search.budget)
            job = Job(
                digest(key, rows.to_csv()),
                "rows",
                labels,
                run,
                min(len(rows) * seconds_a_row + _SECONDS_TO_COMPILE, 1e6),
                needs,
            )
            self._rows_of_job[job.id] = rows.index
            yield job

    def _tabulate(self, records: Sequence[Record]) -> dict[str, pd.DataFrame]:
        parts = [
            pd.DataFrame(record.result["columns"], record.result["rows"], dtype=object)
            for record in records
            if record.result
        ]
        explained = pd.concat([audit_answers([]).astype(object), *parts])
        answers = pd.concat([explained, self._screened.drop(explained.index)]).sort_index()
        for record in (record for record in records if not record.result):
            status = "pending" if record.status == "missing" else "failed"
            answers.loc[self._rows_of_job[record.id], ["status", "reason"]] = [status, record.error]
        features = [*self.recourse.explained.X, *self.recourse.explainer.one_hot, *self.recourse.spec.actions]
        fixed = [name for name in answers if ":" not in name]
        changes = dict.fromkeys(f"{kind}:{name}" for name in features for kind in ("new", "change", "then"))
        self.answers = answers = answers[fixed + [name for name in changes if name in answers]]
        self.groups = audit_groups(answers, self.by)
        self.comparisons = compare_groups(answers, self.by)
        others = self._given_groups.drop(columns=getattr(self.ids, "name", []), errors="ignore")
        keys = pd.concat([self.ids, others], axis=1)
        keys = keys.rename(columns=lambda name: f"given_{name}" if name == "row" or name in answers else name)
        return {
            "answers.csv": pd.concat([keys, answers], axis=1).rename_axis("row").reset_index(),
            "groups.csv": self.groups,
            "comparisons.csv": self.comparisons,
        }


def _joined(parts: Iterable[Any]) -> Any:
    return pd.concat(list(parts)).sort_index()


def explain_rows(
    rows: pd.DataFrame,
    target: Target,
    budget: dict[str, Any],
    explainer: Explainer,
    future: list[ModelAdapter],
) -> dict[str, Any]:
    best: dict[Any, pd.DataFrame] = {}

    def noted(result: RowResult) -> RowResult:
        if future and result.explanation is not None and result.status == "found":
            best[result.label] = result.explanation.counterfactuals[:1]
        return result

    answers = audit_answers(map(noted, explainer.explain_stream(rows, target, **budget)))
    if budget["max_model_rows"] is None:  # the reasons take some thousand more rows
        answers = answers.join(_reasons(explainer, rows[answers.status.isin(EXPLAINED).to_numpy()], target))
    if best:
        answers["survival"] = pd.Series(
            survival_shares(future, pd.concat(best.values()), target, None), list(best)
        )
    answers = answers.astype(object)
    return {"rows": answers.index.tolist(), "columns": answers.where(answers.notna(), None).to_dict("list")}


def _reasons(explainer: Explainer, rows: pd.DataFrame, target: Target) -> pd.DataFrame:
    lines = []
    for position in range(len(rows)):
        try:
            lines.append(dict(enumerate(explainer.reasons(rows.iloc[[position]], target, N_REASONS).feature)))
        except InputError:  # the model refuses some mix of this row and another, which spoils no answer
            lines.append({})
    table = pd.DataFrame(lines, rows.index, range(N_REASONS), dtype=object)
    return table.rename(columns=lambda rank: f"reason_{rank + 1}")


def _screened(model: ModelAdapter, applicants: Applicants, target: Target) -> pd.DataFrame:
    """Every row's prediction, and whether it meets the target already."""
    table = pd.DataFrame({"status": "not_sampled", "prediction": None}, applicants.X.index, dtype=object)
    table["reason"] = applicants.unusable.astype(object)
    table.loc[applicants.unusable.index, "status"] = "failed"
    X = applicants.usable
    for start in range(0, len(X), _SCREENED_AT_ONCE):
        rows = X[start : start + _SCREENED_AT_ONCE]
        with contextlib.suppress(Exception):  # then the jobs take these rows, and each finds its own fault
            met = meets(model, rows, target, None)
            predicted = np.ravel(model.predict(rows))
            table.loc[rows.index, "prediction"] = predicted.tolist()
            table.loc[rows.index[met], "status"] = "already_met"
    return table
