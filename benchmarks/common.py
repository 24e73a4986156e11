"""What the benchmarks share."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import psutil

HERE = Path(__file__).resolve().parent
OUT = HERE.parent / "build" / "benchmarks"
BENCH = [sys.executable, "-m", "xaibench"]
BAYCON_DATASETS = ["diabetes", "kc2", "biodeg", "bike", "house_sales", "tecator"]
CASE = ["dataset", "model", "row", "target"]


def run_script(script: Any, *arguments: Any) -> str:
    """What a script prints in a process of its own."""
    return subprocess.check_output([sys.executable, *map(str, (script, *arguments))], text=True)


def timed(work: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[Any, float]:
    started = time.perf_counter()
    return work(*arguments, **options), time.perf_counter() - started


def show(title: str, table: pd.DataFrame) -> None:
    """Print a Markdown table."""
    rows = [list(table.columns), ["---"] * table.shape[1], *table.to_numpy(object).tolist()]
    print(f"\n{title}\n", *(f"| {' | '.join(map(_cell, row))} |" for row in rows), sep="\n", flush=True)


def _cell(value: Any) -> str:
    if not isinstance(value, float):
        return str(value)
    return "–" if pd.isna(value) else f"{value:z.3g}" if abs(value) < 100 else f"{value:,.0f}"


@dataclass(frozen=True)
class Usage:
    seconds: float
    megabytes: float
    """The peak of the command's own process."""
    largest_megabytes: float
    """The peak of whichever of its processes was largest."""


def measure(command: Sequence[Any], folder: Path) -> Usage:
    started, peak = time.perf_counter(), 0
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = psutil.Popen(list(map(str, command)), cwd=folder, env=_environment(), **quiet)
    while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
        peak = max(peak, process.memory_info().rss)
        time.sleep(0.02)
    if ended[1]:
        raise SystemExit(f"This failed: {' '.join(map(str, command))}")
    largest = ended[2].ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Usage(time.perf_counter() - started, peak / 1e6, largest / 1e6)


def run_protocol(name: str, dataset: str, **settings: Any) -> pd.DataFrame:
    """`runs.csv` of a paper's config, with other counterfactual settings. A second call resumes."""
    overrides = [f"--set=counterfactuals.{key}={json.dumps(value)}" for key, value in settings.items()]
    command = [
        *BENCH,
        "run",
        f"paper/{dataset}",
        f"--out={OUT / name}",
        "--set=xrf=null",
        "--set=study=null",
        *overrides,
    ]
    # Status 1 means that some jobs failed; they count as unsolved.
    if subprocess.run(command, env=_environment(), stdout=sys.stderr).returncode > 1:
        raise SystemExit(f"Could not run {dataset}.")
    return pd.read_csv(OUT / name / dataset / "runs.csv")


def with_costs(runs: pd.DataFrame) -> pd.DataFrame:
    """Runs of the cases that some method solved, with `cost`: 1 − F over the least that any reached."""
    runs = runs.reset_index(drop=True).assign(cost=1 - runs.best_score.to_numpy())
    least = runs.groupby(CASE).cost.transform("min")
    return runs.assign(cost=runs.cost / least, solved=runs.cost.notna())[least.notna()]


def _environment() -> dict[str, str]:
    """Lets configs name classes of this folder."""
    return os.environ | {"PYTHONPATH": str(HERE)}
