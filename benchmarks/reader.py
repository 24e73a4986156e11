"""The reader on a large CSV and Parquet file, beside pandas. All times include the imports."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from common import BENCH, measure, show

ROWS, REPEATS = 500_000, 3
READ = """
import pathlib, sys
from xaibench.io.tables.options import ReadOptions
from xaibench.io.tables.reader import read_table
read_table(pathlib.Path(sys.argv[1]), ReadOptions(), "y")
"""


def main(folder: Path) -> None:
    rng = np.random.default_rng(0)
    columns = {f"amount_{i}": rng.normal(5000, 2000, ROWS).round(2) for i in range(5)}
    columns |= {f"count_{i}": rng.integers(0, 1000, ROWS) for i in range(4)}
    columns |= {f"level_{i}": rng.choice(["north", "south", "east", "west"], ROWS) for i in range(4)}
    table = pd.DataFrame(columns).assign(y=rng.integers(2, size=ROWS))
    table.to_csv(folder / "t.csv", index=False)
    table.to_parquet(folder / "t.parquet")
    lines = []
    for kind in ("csv", "parquet"):
        commands = {
            "pandas": [sys.executable, "-c", f"import pandas; pandas.read_{kind}('t.{kind}')"],
            "the reader": [sys.executable, "-c", READ, f"t.{kind}"],
            "bench init": [*BENCH, "init", f"t.{kind}", "--target=y"],
        }
        for name, command in commands.items():
            usages = []
            for _ in range(REPEATS):
                (folder / "t.yaml").unlink(missing_ok=True)
                usages.append(measure(command, folder))
            seconds = np.median([one.seconds for one in usages])
            megabytes = max(one.megabytes for one in usages)
            lines.append({"file": kind, "command": name, "seconds": seconds, "MB": megabytes})
    show(f"{ROWS:,} rows, {(folder / 't.csv').stat().st_size / 1e6:.0f} MB as CSV", pd.DataFrame(lines))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
