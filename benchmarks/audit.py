"""Wall time and peak memory of `bench audit` on declined rows of adult, against a saved LightGBM."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import adult
from common import BENCH, measure, show

SIZES = (5000, 50_000)


def main(folder: Path) -> None:
    X, y = adult.table()
    model = adult.trained("LightGBM", X, y)
    model.booster_.save_model(folder / "model.txt")
    X[: adult.N_TRAINING].to_csv(folder / "train.csv", index=False)
    declined, lines = X[model.predict(X) == 0], []
    frozen = [f"--immutable={name}" for name in adult.PERSONAL]
    for n in SIZES:
        rows = declined.iloc[np.arange(n) % len(declined)].assign(applicant=range(n))  # the table has fewer
        rows.to_csv(folder / "rows.csv", index=False)
        flags = [
            "--model=model.txt",
            "--to=1",
            "--rows-from=rows.csv",
            "--id=applicant",
            "--by=sex",
            f"--out=audit_{n}",
        ]
        usage = measure([*BENCH, "audit", "train.csv", *flags, *frozen, "--jobs=2"], folder)
        found = (pd.read_csv(folder / f"audit_{n}/answers.csv", usecols=["status"]).status == "found").sum()
        lines.append(
            {
                "rows": f"{n:,}",
                "with recourse": f"{found:,}",
                "seconds": usage.seconds,
                "client MB": usage.megabytes,
                "largest process MB": usage.largest_megabytes,
            }
        )
    show("bench audit, two workers", pd.DataFrame(lines))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
