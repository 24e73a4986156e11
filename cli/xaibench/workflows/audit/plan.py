"""An audit as jobs of some hundred rows each, and their records as its two tables."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import sklearn

from baycon_core import Explainer, ModelAdapter, RowResult, Target, audit_answers, audit_groups
from xaibench import __version__
from xaibench.errors import BadInput
from xaibench.io.files import digest
from xaibench.registry.survival import future_models, meets, survival_shares
from xaibench.running.jobs import Job, Record, Shared
from xaibench.running.run import Plan
from xaibench.workflows.applicants import Applicants
from xaibench.workflows.explained_model import model_fingerprint
from xaibench.workflows.recourse import Recourse, training_rows

VERSION = 2
"""Raised whenever a job's record changes, so that stored ones are not reused."""
ROWS_A_JOB, ROWS_A_PROOF_JOB = 256, 32
PROOF_SECONDS = 10
"""For each row, unless --max-seconds says otherwise."""
_SECONDS_WITHOUT_A_BUDGET = 120
_SCREENED_AT_ONCE = 5000
_MAX_GROUPS = 50


class Audit:
    """`answers` and `groups` are the tables as they were last written."""

    def __init__(self, recourse: Recourse, sample: int | None) -> None:
        if not isinstance(recourse.target, Target):
            raise BadInput(
                f"An audit needs one range for all rows: --to {recourse.target:g}.. or --to "
                f"..{recourse.target:g}."
            )
        self.recourse, self.target, self.proves = recourse, recourse.target, recourse.search.method == "exact"
        self.by = recourse.applicants.groups.apply(_as_groups)
        self._screened = _screened(recourse.explained.model, recourse.applicants, self.target)
        self._chosen = np.flatnonzero(self._screened.status == "not_sampled")
        if sample is not None and sample < len(self._chosen):
            self._chosen = np.sort(
                np.random.default_rng(recourse.search.seed).permutation(self._chosen)[:sample]
            )
        self.answers = self.groups = pd.DataFrame()

    def plan(self) -> Plan:
        recourse, spec = self.recourse, self.recourse.spec
        search = replace(
            recourse.search,
            max_seconds=recourse.search.max_seconds or (PROOF_SECONDS if self.proves else None),
        )
        models = [recourse.explained.fingerprint, *map(model_fingerprint, spec.must_hold)]
        settings = {
            "model": asdict(recourse.model),
            "search": asdict(search),
            "constraints": spec.model_dump(exclude_defaults=True),
        }
        versions = VERSION, __version__, sklearn.__version__, recourse.explainer.version
        key = digest(versions, recourse.dataset.checksum, models, settings)
        future = (
            future_models(recourse.explained.model, *training_rows(recourse.explained, recourse.dataset))
            if spec.retrain
            else []
        )
        needs = (
            Shared(key, "the explainer", recourse.explainer.with_seed(search.seed)),
            Shared(f"future {key}", "the retrained models", future),
        )
        size, jobs = ROWS_A_PROOF_JOB if self.proves or spec.retrain else ROWS_A_JOB, []
        for start in range(0, len(self._chosen), size):
            rows = recourse.applicants.X.iloc[self._chosen[start : start + size]]
            labels = {"first_row": int(rows.index[0]), "last_row": int(rows.index[-1])}
            limit = len(rows) * (
                2 * search.max_seconds + 1 if search.max_seconds else _SECONDS_WITHOUT_A_BUDGET
            )
            run = partial(explain_rows, rows, self.target, search.budget)
            jobs.append(Job(digest(key, rows.to_csv()), "rows", labels, run, min(limit, 1e6), needs))
        return Plan("audit", jobs, self._tabulate, {"audit": settings})

    def _tabulate(self, records: Sequence[Record]) -> dict[str, pd.DataFrame]:
        parts = [
            pd.DataFrame(record.result["columns"], record.result["rows"], dtype=object)
            for record in records
            if record.result
        ]
        explained = pd.concat([audit_answers([]).astype(object), *parts])
        answers = pd.concat([explained, self._screened.drop(explained.index)]).sort_index()
        for record in (record for record in records if not record.result):
            rows = self._chosen[
                (self._chosen >= record.labels["first_row"]) & (self._chosen <= record.labels["last_row"])
            ]
            answers.loc[rows, ["status", "reason"]] = [
                "pending" if record.status == "missing" else "failed",
                record.error,
            ]
        fixed = [name for name in answers if ":" not in name]
        changes = [f"{kind}:{name}" for name in self.recourse.explained.X for kind in ("new", "change")]
        self.answers = answers = answers[fixed + [name for name in changes if name in answers]]
        self.groups = audit_groups(answers, self.by)
        ids = self.recourse.applicants.ids
        keys = pd.concat(
            [ids, self.recourse.applicants.groups.drop(columns=getattr(ids, "name", []), errors="ignore")],
            axis=1,
        )
        keys = keys.rename(columns=lambda name: f"given_{name}" if name == "row" or name in answers else name)
        return {
            "answers.csv": pd.concat([keys, answers], axis=1).rename_axis("row").reset_index(),
            "groups.csv": self.groups,
        }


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
    if best:
        answers["survival"] = pd.Series(
            survival_shares(future, pd.concat(best.values()), target, None), list(best)
        )
    answers = answers.astype(object)
    return {"rows": answers.index.tolist(), "columns": answers.where(answers.notna(), None).to_dict("list")}


def _screened(model: ModelAdapter, applicants: Applicants, target: Target) -> pd.DataFrame:
    """Every row's prediction, and whether it meets the target already."""
    table = pd.DataFrame({"status": "not_sampled", "prediction": None}, applicants.X.index, dtype=object)
    table["reason"] = applicants.unusable.astype(object)
    table.loc[applicants.unusable.index, "status"] = "failed"
    X = applicants.usable
    for start in range(0, len(X), _SCREENED_AT_ONCE):
        rows = X[start : start + _SCREENED_AT_ONCE]
        with contextlib.suppress(Exception):  # then the jobs take these rows, and each finds its own fault
            met, predicted = meets(model, rows, target, None), np.ravel(model.predict(rows))
            table.loc[rows.index, "prediction"] = predicted.tolist()
            table.loc[rows.index[met], "status"] = "already_met"
    return table


def _as_groups(column: pd.Series) -> pd.Series:
    """A number with many values is cut at its quartiles."""
    column = column.mask(column == "")
    numbers = pd.to_numeric(column, errors="coerce")
    if column.nunique() > _MAX_GROUPS // 4 and numbers.notna().equals(column.notna()):
        bands = pd.qcut(numbers, 4, duplicates="drop", labels=False).fillna(numbers * 0)
        ends = numbers.groupby(bands).agg(["min", "max"])
        names = [f"{low:z.15g} to {high:z.15g}" for low, high in ends.itertuples(index=False)]
        return pd.Series(
            pd.Categorical(bands.map(dict(zip(ends.index, names, strict=True))), names), column.index
        )
    if column.nunique() > _MAX_GROUPS:
        raise BadInput(f"--by {column.name} has {column.nunique():,} groups; the most is {_MAX_GROUPS}.")
    return column
