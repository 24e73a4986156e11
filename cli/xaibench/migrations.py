"""What earlier releases stored, in today's form. No other module knows an earlier format.

Each function is applied on reading, and changes no file. docs/reference/results.md lists the formats.
"""

from __future__ import annotations

import contextlib
import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

from xaibench.errors import BadInput
from xaibench.io.files import digest, unescape

if TYPE_CHECKING:
    import pandas as pd

FORMAT_VERSION = 4

_LATER_COLUMNS = {
    "runs.csv": (
        *("best_cost", "merit", "proof", "best_is_outlier", "outlier_share_raw"),
        *("setup_seconds", "model_score", "declined_share", "why_rejected", "answers_file"),
    ),
    "runtimes.csv": ("setup_seconds_mean", "gradient_calls_mean"),
}
_JOB_KEYS_OF_FORMAT_1 = {
    "runs.csv": ["model", "method", "row", "target", "repeat"],
    "xrf_runs.csv": ["solver", "similarity", "normalization", "n_estimators", "repeat"],
    "grid_search.csv": ["step", "similarity", "normalization", "max_depth", "mating_probability"],
}
_TABLE_FLAGS_OF_FORMAT_3 = (
    *("target", "task", "types", "delimiter", "decimal"),
    *("encoding", "header_line", "no_header", "sheet"),
)


def method_params(name: str, params: dict[str, Any]) -> dict[str, Any]:
    """BayCon and Exact once took `enumeration`, which has had no effect since release 3."""
    is_ours = name in ("baycon", "exact", "baycon_core:BayCon", "baycon_core:Exact")
    return {key: value for key, value in params.items() if not (is_ours and key == "enumeration")}


def job_result(result: dict[str, Any]) -> dict[str, Any]:
    """A search of format 1 knew only the paper's cost."""
    if "best_score" not in result:
        return result
    return {"best_cost": 1 - result["best_score"], "merit": result["best_score"]} | result


def manifest(stored: dict[str, Any], folder: Path) -> dict[str, Any]:
    if stored["format_version"] == FORMAT_VERSION:
        return stored
    if "audit" in stored:
        return stored | {"audit": _audit(stored["audit"], folder)}
    return _run(stored) if "config" in stored else stored


def table(stored: pd.DataFrame, name: str, of_run: dict[str, Any]) -> pd.DataFrame:
    """The table with the columns that came later, empty where nothing else is known."""
    later = [*_LATER_COLUMNS.get(name, ()), *(["alternative"] if "solver" in stored else [])]
    whole = stored.reindex(columns=stored.columns.union(later, sort=False))
    if name in ("runs.csv", "candidates.csv") and "seed" not in whole:
        whole["seed"] = of_run["config"]["seed"][0]
    if name == "runs.csv":
        whole = whole.fillna({"best_cost": 1 - whole.best_score, "merit": whole.best_score})
    return whole


def check_all_jobs_show(tables: dict[str, pd.DataFrame], of_run: dict[str, Any], folder: Path) -> None:
    """Format 1 has no row counts. There, every job that the manifest counts must show in a table."""
    if of_run["format_version"] > 1:
        return
    present = [name for name in _JOB_KEYS_OF_FORMAT_1 if name in tables]
    n_shown = sum(len(tables[name].drop_duplicates(_JOB_KEYS_OF_FORMAT_1[name])) for name in present)
    if n_shown < (n_jobs := sum(of_run["jobs"].values())):
        raise BadInput(
            f"In {folder}, {' or '.join(present)} is cut short: the manifest counts {n_jobs} jobs, and "
            f"the tables hold {n_shown}. Run its config again to rebuild it from the records."
        )


def _run(stored: dict[str, Any]) -> dict[str, Any]:
    config = dict(stored["config"])
    later: dict[str, Any] = {"assumptions": [], "left_out": []}
    if stored["format_version"] == 1:
        later["datasets"] = [stored["dataset"] | {"catalogue": config["dataset"]["name"]}]
        later["plan"] = digest(config, later["datasets"])
        later["variants"] = {kind: _variants_of_format_1(config, kind) for kind in ("model", "method")}
        later["studies"] = _studies_of_format_1(config)
        later["caution"] = (
            "Release 1 ran {runs}, with settings that were not matched to the authors' output and with no "
            "sensitivity study. Its verdicts may come from those settings: run the config again, with "
            "`study`."
        )
    else:
        later["studies"] = [config["study"]]
    for key in ("dataset", "seed"):
        config[key] = config[key] if isinstance(config[key], list) else [config[key]]
    return later | stored | {"config": config}


def _variants_of_format_1(config: dict[str, Any], kind: str) -> dict[str, Any]:
    specs = (config.get("counterfactuals") or {}).get(f"{kind}s", [])
    by_label = {spec["label"] or spec["name"]: spec for spec in specs}
    return {label: spec | {"family": label, "swept": {}} for label, spec in by_label.items()}


def _studies_of_format_1(config: dict[str, Any]) -> list[str]:
    """Its configs could not name their study, so it is inferred as release 1 did."""
    studies = ["baycon"] if config.get("counterfactuals") else []
    xrf = config.get("xrf")
    if not (xrf and xrf["grid_search"] and xrf["preferences"] == "invert" and "genetic" in xrf["solvers"]):
        return studies
    if len(xrf["forest"]["n_estimators"]) > 1:
        return [*studies, "xrf_trees"]
    has_variants = len(xrf["similarity"]) * len(xrf["normalization"]) > 1
    return [*studies, "xrf_ablation" if has_variants else "xrf"]


def _audit(stored: dict[str, Any], folder: Path) -> dict[str, Any]:
    """An audit of format 2 did not record its data and model, so it gets no request."""
    if "command" not in stored:
        return stored
    data, flags = stored["command"]["data"], stored["command"]["options"]
    request = {
        "table": {"data": data} | {name: flags[name] for name in _TABLE_FLAGS_OF_FORMAT_3},
        "model": stored["model"],
        "search": stored["search"],
        "constraints": stored["constraints"] | {"infer": False},
        **{name: flags[name] for name in ("rows_from", "id_column", "by", "sample")},
        "protects_groups": False,
        "holds_rows_out": Path(flags["rows_from"] or data) == Path(data),
    }
    return {
        "request": request,
        "folder": stored["command"]["folder"],
        "fingerprints": stored["fingerprints"],
        "job_ids": _job_ids_of_format_3(folder),
        "made_otherwise": "Release 3 made this audit, and worked some things out in another way.",
    }


def _job_ids_of_format_3(folder: Path) -> list[str]:
    """They were not listed. The folder may hold earlier runs' records too, which answers.csv tells apart."""
    import pandas as pd

    ids, covered = [], set[int]()
    with contextlib.suppress(OSError, ValueError, KeyError, AttributeError):  # verify names what is lacking
        lines = pd.read_csv(folder / "answers.csv", index_col="row")
        for path in sorted(folder.glob("jobs/*.json"), key=lambda path: -path.stat().st_mtime):
            result = json.loads(path.read_bytes())["result"]
            if not result or not covered.isdisjoint(result["rows"]):
                continue
            shown = lines.reindex(result["rows"]).reindex(columns=["status", "changes", "scope"])
            recorded = pd.DataFrame(result["columns"], result["rows"]).reindex(columns=shown.columns)
            if shown.map(unescape).astype(object).fillna("").equals(recorded.astype(object).fillna("")):
                ids.append(path.stem)
                covered.update(result["rows"])
    return ids
