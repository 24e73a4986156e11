"""Wall time and peak memory of whole commands, and what the runner adds to a job."""

import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import pandas as pd

from common import BENCH, HERE, Usage, measure, show, timed

IDLE_JOBS = 10_000


def main(folder: Path) -> None:
    rows = []

    def bench(what: str, *arguments: Any) -> Usage:
        usage = measure([*BENCH, *arguments], folder)
        rows.append(
            {
                "command": what,
                "seconds": f"{usage.seconds:.1f}",
                "client MB": usage.megabytes,
                "largest process MB": usage.largest_megabytes,
            }
        )
        return usage

    credit = pd.read_csv(HERE.parent / "datasets/german_credit.csv").astype({"credit_amount": float})
    credit.to_csv(
        folder / "euro.csv", sep=";", decimal=",", encoding="cp1252", lineterminator="\r\n", index=False
    )
    idle = {"models": [{"name": "sklearn.tree:DecisionTreeClassifier"}], "methods": ["methods:Idle"]}
    idle |= {"instances": {"random": 100}, "repeats": IDLE_JOBS // 100}
    (folder / "idle.yaml").write_text(json.dumps({"dataset": "diabetes", "counterfactuals": idle}))

    bench(
        "`explain`, one row of german_credit from a European CSV",
        "explain",
        "euro.csv",
        "--target=class",
        "--row=1",
    )
    bench("`run smoke`", "run", "smoke")
    bench("`run diabetes`", "run", "diabetes", "--jobs=2")
    bench("`report` of these", "report")
    first = bench(
        f"`run`, {IDLE_JOBS:,} jobs of a method that does nothing, one worker", "run", "idle.yaml", "--jobs=1"
    )
    bench("the same again, finished", "run", "idle.yaml")
    show("Commands", pd.DataFrame(rows))
    helps = sorted(timed(subprocess.check_output, [*BENCH, "--help"])[1] for _ in range(9))
    print(f"\n--help: {helps[4]:.2f} s")
    print(f"Overhead a job: {1000 * first.seconds / IDLE_JOBS:.1f} ms")
    print(f"Two workers over one: {', '.join(f'{speed_up(folder):.2f}×' for _ in range(2))}")


def speed_up(folder: Path) -> float:
    one, two = (measure([*BENCH, "run", "diabetes", "--fresh", f"--jobs={n}"], folder) for n in (1, 2))
    return one.seconds / two.seconds


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
