"""An audit as jobs of some hundred rows each, and their records as its three tables."""

import contextlib
import os
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import sklearn

from baycon_core import Explainer, ModelAdapter, Region, RowResult, Target, audit_answers, audit_groups
from xaibench import __version__
from xaibench.config.request import SearchRequest
from xaibench.errors import BadInput
from xaibench.io.files import digest
from xaibench.registry.survival import future_models, meets, survival_shares
from xaibench.running.jobs import Job, Record, Shared
from xaibench.running.run import Plan
from xaibench.workflows.advice import N_REASONS, Advice, advised
from xaibench.workflows.audit.comparisons import compare_groups
from xaibench.workflows.audit.subject import fingerprints, versions
from xaibench.workflows.groups import groups_by
from xaibench.workflows.project import Fold, Project, training_rows

VERSION = 6
"""Raised whenever a job's record changes, so that stored ones are not reused."""
ROWS_A_JOB, ROWS_A_PROOF_JOB = 256, 32
PROOF_SECONDS = 10
"""For each row, unless --max-seconds says otherwise."""
_SECONDS_WITHOUT_A_BUDGET = 120
_SCREENED_AT_ONCE = 5000
_SECONDS_TO_COMPILE = 30


class Audit:
    """`answers`, `groups` and `comparisons` are the tables as they were last made."""

    def __init__(self, project: Project) -> None:
        self.project, self.target, request = project, project.target, project.request
        if self.target.kind == "reach":
            value = self.target.wanted
            raise BadInput(f"An audit needs one range for all rows: --to {value:g}.. or --to ..{value:g}.")
        self.proves = request.search.method == "exact"
        self.fingerprints = fingerprints(project)
        self.notes, self.versions = project.notes, versions(project)
        self.by = groups_by(project.applicants.groups, request.by)
        self.screened = _screened(project)
        self.chosen = np.flatnonzero(self.screened.status == "not_sampled")
        if request.sample is not None and request.sample < len(self.chosen):
            shuffled = np.random.default_rng(request.search.seed).permutation(self.chosen)
            self.chosen = np.sort(shuffled[: request.sample])
        self.answers = self.groups = self.comparisons = pd.DataFrame()

    def name_of(self, column: Any) -> str:
        return self.project.labels.get(column, str(column))

    def unit_of(self, column: Any) -> str:
        """The column's unit, with the space before it."""
        label = self.project.spec.labels.get(column)
        return f" {label.unit}" if label and label.unit else ""

    def future_of(self, fold: Fold) -> list[ModelAdapter]:
        if not self.project.spec.retrain:
            return []
        return future_models(fold.explained.model, *training_rows(fold.explained, self.project.dataset))

    def plan(self, folder: Path) -> Plan:
        project, search = self.project, self.project.request.search
        if self.proves and search.max_seconds is None:
            search = search.model_copy(update={"max_seconds": PROOF_SECONDS})
        settings = [
            one.model_dump(exclude_defaults=True) for one in (project.request.model, search, project.spec)
        ]
        settings += [project.request.model_dump(include={"reason_codes"})]
        code = VERSION, __version__, sklearn.__version__, project.folds[0].explainer.version
        models = {name: value for name, value in self.fingerprints.items() if name != "the audited rows"}
        jobs = [
            job
            for number, fold in enumerate(project.folds)
            for job in self._jobs(
                fold, search, digest(code, models, settings, number, fold.settings["constraints"].rules)
            )
        ]
        stored = {
            "request": project.request.model_dump(exclude_defaults=True),
            "folder": _way_back(folder),
            "fingerprints": self.fingerprints,
            "job_ids": [job.id for job in jobs],
            "notes": self.notes,
            "versions": self.versions,
        }
        return Plan("audit", jobs, self.tabulate, {"audit": stored})

    def _jobs(self, fold: Fold, search: SearchRequest, key: str) -> Iterator[Job]:
        future = self.future_of(fold)
        needs = (
            Shared(key, "the explainer", fold.explainer.with_seed(search.seed)),
            Shared(f"future {key}", "the retrained models", future),
        )
        chosen = fold.rows[fold.rows.index.isin(self.chosen)]
        size = ROWS_A_PROOF_JOB if self.proves or future else ROWS_A_JOB
        seconds_a_row = 2 * search.max_seconds + 1 if search.max_seconds else _SECONDS_WITHOUT_A_BUDGET
        for start in range(0, len(chosen), size):
            rows = chosen.iloc[start : start + size]
            labels = {"first_row": int(rows.index[0]), "last_row": int(rows.index[-1])}
            run = partial(explain_rows, rows, self.target, search)
            time_limit = min(len(rows) * seconds_a_row + _SECONDS_TO_COMPILE, 1e6)
            yield Job(digest(key, rows.to_csv()), "rows", labels, run, time_limit, needs)

    def _rows_of(self, record: Record) -> pd.Index:
        first, last = record.labels["first_row"], record.labels["last_row"]
        fold = next(fold for fold in self.project.folds if first in fold.rows.index)
        return fold.rows.loc[first:last].index.intersection(self.chosen)

    def tabulate(self, records: Sequence[Record]) -> dict[str, pd.DataFrame]:
        project, results = self.project, [record.result for record in records if record.result]
        parts = [pd.DataFrame(result["columns"], result["rows"], dtype=object) for result in results]
        explained = pd.concat([audit_answers([]).astype(object), *parts])
        answers = pd.concat([explained, self.screened.drop(explained.index)]).sort_index()
        for record in (record for record in records if not record.result):
            status = "pending" if record.status == "missing" else "failed"
            answers.loc[self._rows_of(record), ["status", "reason"]] = [status, record.error]
        features = [*project.explained.X, *project.folds[0].explainer.one_hot, *project.spec.actions]
        fixed = [name for name in answers if ":" not in name]
        changes = dict.fromkeys(
            f"{kind}:{name}" for name in features for kind in ("new", "change", "then", "low", "high")
        )
        self.answers = answers = answers[fixed + [name for name in changes if name in answers]]
        self.groups = audit_groups(answers, self.by)
        self.comparisons = compare_groups(answers, self.by)
        others = project.applicants.groups.drop(columns=[project.request.id_column], errors="ignore")
        keys = pd.concat([project.applicants.ids, others], axis=1)
        keys = keys.rename(columns=lambda name: f"given_{name}" if name == "row" or name in answers else name)
        return {
            "answers.csv": pd.concat([keys, answers], axis=1).rename_axis("row").reset_index(),
            "groups.csv": self.groups,
            "comparisons.csv": self.comparisons,
        }


def _way_back(folder: Path) -> str:
    """The path from the audit's folder to the present one, so that both can be handed on together."""
    here = Path.cwd()
    return os.path.relpath(here, folder.resolve()) if folder.resolve().drive == here.drive else str(here)


def explain_rows(
    rows: pd.DataFrame,
    target: Target,
    search: SearchRequest,
    explainer: Explainer,
    future: list[ModelAdapter],
) -> dict[str, Any]:
    answers = lines_of(advised(explainer, rows, target, search), target, future).astype(object)
    return {"rows": answers.index.tolist(), "columns": answers.where(answers.notna(), None).to_dict("list")}


def lines_of(all_advice: Iterable[Advice], target: Target, future: list[ModelAdapter]) -> pd.DataFrame:
    """The lines of answers.csv. No explanation is kept, so memory stays small."""
    reasons, best, regions = {}, {}, {}

    def noted(advice: Advice) -> RowResult:
        result = advice.result
        if advice.reasons is not None:
            reasons[result.label] = dict(enumerate(reason.feature for reason in advice.reasons))
        if region := advice.answers.get(0):
            regions[result.label] = _region_cells(region)
        if future and result.explanation is not None and result.status == "found":
            best[result.label] = result.explanation.counterfactuals[:1]
        return result

    answers = audit_answers(map(noted, all_advice))
    for rank in range(N_REASONS if reasons else 0):
        answers[f"reason_{rank + 1}"] = [reasons.get(row, {}).get(rank) for row in answers.index]
    if best:
        shares = survival_shares(
            future, pd.concat(best.values()), target, answers.prediction[list(best)].to_numpy()
        )
        answers["survival"] = pd.Series(shares, list(best))
    return answers.join(pd.DataFrame(list(regions.values()), list(regions), dtype=object))


def _region_cells(region: Region) -> dict[str, Any]:
    record = region.to_record()
    # Not "region", which is a common name among the users' own columns beside these.
    cells = {"region_text": record["text"] or None, "region_proved": record["proved"]}
    for name, (low, high) in record["ranges"].items():
        cells |= {f"low:{name}": low, f"high:{name}": high}
    return cells


def _screened(project: Project) -> pd.DataFrame:
    """Every row's prediction, and whether it meets the target already."""
    applicants = project.applicants
    table = pd.DataFrame({"status": "not_sampled", "prediction": None}, applicants.X.index, dtype=object)
    table["reason"] = applicants.unusable.astype(object)
    table.loc[applicants.unusable.index, "status"] = "failed"
    for fold in project.folds:
        for start in range(0, len(fold.rows), _SCREENED_AT_ONCE):
            rows, model = fold.rows[start : start + _SCREENED_AT_ONCE], fold.explained.model
            with contextlib.suppress(
                Exception
            ):  # then the jobs take these rows, and each finds its own fault
                met = meets(model, rows, project.target, None)
                table.loc[rows.index, "prediction"] = np.ravel(model.predict(rows)).tolist()
                table.loc[rows.index[met], "status"] = "already_met"
    return table
