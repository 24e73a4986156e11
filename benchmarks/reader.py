"""`bench init` on a large CSV file, beside `pandas.read_csv`. Both times include the imports."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from common import BENCH, measure, show

ROWS, REPEATS = 500_000, 3


def main(folder: Path) -> None:
    rng = np.random.default_rng(0)
    columns = {f"amount_{i}": rng.normal(5000, 2000, ROWS).round(2) for i in range(5)}
    columns |= {f"count_{i}": rng.integers(0, 1000, ROWS) for i in range(4)}
    columns |= {f"level_{i}": rng.choice(["north", "south", "east", "west"], ROWS) for i in range(4)}
    pd.DataFrame(columns).assign(y=rng.integers(2, size=ROWS)).to_csv(folder / "t.csv", index=False)
    lines = []
    for name, command in {
        "pandas.read_csv": lambda _: [sys.executable, "-c", "import pandas; pandas.read_csv('t.csv')"],
        "bench init": lambda repeat: [*BENCH, "init", "t.csv", "--target=y", f"--out={repeat}.yaml"],
    }.items():
        usages = [measure(command(repeat), folder) for repeat in range(REPEATS)]
        lines.append(
            {
                "command": name,
                "seconds": np.median([one.seconds for one in usages]),
                "MB": max(one.megabytes for one in usages),
            }
        )
    show(f"{ROWS:,} rows, {(folder / 't.csv').stat().st_size / 1e6:.0f} MB", pd.DataFrame(lines))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
