"""Many rows' results as two tables: a line a row, and a line a group."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from baycon_core._common import Array, InputError
from baycon_core._results.row_result import RowResult

SMALL_GROUP = 30
"""With fewer explained rows than this, a group's figures say little."""
_CONFIDENCE = 0.95
_COLUMNS = ["status", "prediction", "new_prediction", "probability", "cost", "n_changed", "changes", "reason"]
_EXPLAINED = ("found", "not_found", "infeasible")


def audit_answers(results: Iterable[RowResult]) -> pd.DataFrame:
    """Each row's best answer. Only this is kept of a result, so memory stays small.

    Parameters
    ----------
    results
        Those of `explain_stream`.

    Returns
    -------
    DataFrame
        Indexed by the rows' labels: `status`, `prediction`, `new_prediction`, `probability`, `cost`,
        `n_changed`, the `changes` in words, and a `reason` where there are none. For each feature that some
        answer changes, `new:NAME` is its new value and, for a number, `change:NAME` the difference in its own
        units. A column that follows from the changes gets `then:NAME`. Results of `Exact` add `proof`,
        `lower_bound`, `scope` and `opening`.
    """
    labels, lines = [], []
    for result in results:
        labels.append(result.label)
        lines.append(_line(result.to_record(1)))
    table = pd.DataFrame(lines, pd.Index(labels, tupleize_cols=False), dtype=object)
    table = table.reindex(columns=[*_COLUMNS, *sorted(set(table) - set(_COLUMNS), key=_column_order)])
    numbers = [
        name for name in table if name in ("cost", "probability", "lower_bound") or name.startswith("change:")
    ]
    return table.astype(dict.fromkeys(numbers, float) | {"n_changed": "Int64"})


def _column_order(name: str) -> tuple[Any, ...]:
    kind, colon, feature = name.partition(":")
    return (
        (1, feature, kind != "new")
        if colon
        else (0, ["proof", "lower_bound", "scope", "opening"].index(name))
    )


def _line(record: dict[str, Any]) -> dict[str, Any]:
    line = {"status": record["status"], "prediction": record["prediction"]}
    if "proof" in record and record["status"] != "already_met":
        proof = record["proof"]
        bound = np.inf if proof["lower_bound"] is None else proof["lower_bound"]
        line |= {
            "proof": proof["kind"],
            "lower_bound": bound,
            "scope": proof["scope"],
            "opening": proof["released"],
        }
    if record["status"] != "found":
        return line | {"reason": record["reason"]}
    (answer,) = record["counterfactuals"]
    line |= {name: answer[name] for name in ("probability", "cost", "n_changed")}
    line |= {"new_prediction": answer["prediction"], "changes": answer["text"]}
    line |= {f"then:{name}": answer["changes"][name] for name in answer["follows"]}
    for step in answer["steps"]:
        line[f"new:{step['feature']}"] = "(none)" if step["new"] is None else step["new"]
        if step["numeric"] and step["old"] is not None:
            line[f"change:{step['feature']}"] = float(f"{step['new'] - step['old']:.12g}")
    return line


def audit_groups(answers: pd.DataFrame, by: pd.DataFrame | pd.Series | None = None) -> pd.DataFrame:
    """Summarise answers, for all rows and by group, with 95% intervals that hold for small groups too.

    A share has Wilson's interval. A median has that of the sign test, which needs six values or more.

    Parameters
    ----------
    answers
        The table of `audit_answers`.
    by
        One or more columns that give each of those rows a group, in the same order.

    Returns
    -------
    DataFrame
        A line for each `by` and `group`, the first for all rows. `n_rows`, `n_declined`, `n_explained`,
        `n_found`, `n_not_found`, `n_infeasible` and `n_failed` count; `small` marks under 30 explained rows.
        `share_declined`, `share_with_recourse` (of the explained), `median_cost` (of those with recourse) and
        `median_change:NAME` (of the `n_changing:NAME` answers that change it) each have a `_low` and `_high`.
    """
    by = pd.DataFrame(index=answers.index) if by is None else pd.DataFrame(by)
    if len(by) != len(answers):
        raise InputError(f"Got {len(by)} group labels for {len(answers)} answers.")
    lines = [{"by": "all", "group": "all", **_summary(answers)}]
    for name, column in by.items():
        codes, groups = pd.factorize(column, sort=True, use_na_sentinel=False)
        for code, group in enumerate(groups):
            lines.append(
                {
                    "by": name,
                    "group": "(missing)" if pd.isna(group) else group,
                    **_summary(answers[codes == code]),
                }
            )
    return pd.DataFrame(lines)


def _summary(answers: pd.DataFrame) -> dict[str, Any]:
    counts = {status: int((answers.status == status).sum()) for status in (*_EXPLAINED, "failed")}
    n_explained = sum(counts[status] for status in _EXPLAINED)
    # A row that failed may not even have a prediction, so it is on neither side.
    n_declined = int((~answers.status.isin(["already_met", "failed"])).sum())
    line: dict[str, Any] = {"n_rows": len(answers), "n_declined": n_declined, "n_explained": n_explained}
    line |= {f"n_{status}": count for status, count in counts.items()} | {"small": n_explained < SMALL_GROUP}
    line |= _share("share_declined", n_declined, len(answers) - counts["failed"])
    line |= _share("share_with_recourse", counts["found"], n_explained)
    line |= _median("median_cost", answers.cost.dropna().to_numpy(float))
    for feature in (name.removeprefix("new:") for name in answers if name.startswith("new:")):
        line[f"n_changing:{feature}"] = int(answers[f"new:{feature}"].notna().sum())
        if f"change:{feature}" in answers:
            line |= _median(f"median_change:{feature}", answers[f"change:{feature}"].dropna().to_numpy(float))
    return line


def _with_interval(name: str, value: float, ends: Any) -> dict[str, float]:
    return {name: value, f"{name}_low": float(ends[0]), f"{name}_high": float(ends[1])}


def _share(name: str, count: int, n: int) -> dict[str, float]:
    if not n:
        return _with_interval(name, np.nan, [np.nan] * 2)
    return _with_interval(name, count / n, stats.binomtest(count, n).proportion_ci(_CONFIDENCE, "wilson"))


def _median(name: str, values: Array) -> dict[str, float]:
    """The number of values below the true median is binomial, so the k-th from each end bound it."""
    if not (n := len(values)):
        return _with_interval(name, np.nan, [np.nan] * 2)
    k = int(stats.binom.ppf((1 - _CONFIDENCE) / 2, n, 0.5))
    return _with_interval(name, float(np.median(values)), np.sort(values)[[k - 1, -k]] if k else [np.nan] * 2)
