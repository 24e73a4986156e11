"""The named data sets: where each is found, and how it is prepared."""

import io
import os
from functools import cache
from pathlib import Path

import pandas as pd
import platformdirs
import yaml
from pydantic import Field

from xaibench.config.constraints import ConstraintsSpec
from xaibench.config.dataset import Task
from xaibench.config.fields import ConfigSection
from xaibench.errors import BadInput, unknown
from xaibench.io.files import bundled


class Preset(ConfigSection):
    """The constraints under which papers on recourse explain a data set."""

    source: str
    constraints: ConstraintsSpec = ConstraintsSpec()


class Entry(ConfigSection):
    name: str
    target: str
    shape: tuple[int, int]
    credit: str
    task: Task = "classification"
    openml: int | None = None
    url: str | None = None
    member: str | None = None
    scikit_learn: str | None = None
    drop: list[str] = Field(default_factory=list)
    keep_classes: list[str] = Field(default_factory=list)
    rescale: dict[str, tuple[float, float]] = Field(default_factory=dict)
    categorical: list[str] = Field(default_factory=list)
    special: list[int] = Field(default_factory=list)
    """Codes that are no quantities, in whichever column has them."""
    preset: Preset | None = None

    @property
    def source(self) -> str:
        return f"OpenML {self.openml}" if self.openml else self.url or "scikit-learn"

    def prepare(self, raw: pd.DataFrame, origin: str) -> pd.DataFrame:
        """The table as the papers use it, checked against its known shape."""
        for column in [self.target, *self.rescale, *self.categorical]:
            if column not in raw:
                raise BadInput(f"{origin} is not the {self.name} data set: it has no column {column!r}.")
        table = raw.drop(columns=self.drop, errors="ignore")
        if self.keep_classes:
            table = table[table[self.target].isin(self.keep_classes)].reset_index(drop=True)
        for column, (factor, offset) in self.rescale.items():
            table[column] = (table[column] * factor + offset).round(4)
        if (len(table), table.shape[1] - 1) != self.shape:
            raise BadInput(
                f"{origin} is not the {self.name} data set: it has {len(table)} rows and "
                f"{table.shape[1] - 1} features, not {self.shape[0]} and {self.shape[1]}."
            )
        return table


@cache
def catalogue() -> dict[str, Entry]:
    entries = yaml.safe_load((bundled("datasets") / "catalogue.yaml").read_text("utf-8"))
    return {name: Entry(name=name, **entry) for name, entry in entries.items()}


def entry_named(name: str) -> Entry:
    if name not in catalogue():
        raise unknown("data set", name, catalogue())
    return catalogue()[name]


def cache_folder() -> Path:
    return Path(os.environ.get("BENCH_CACHE_DIR") or platformdirs.user_cache_path("xaibench")) / "datasets"


def find_file(name: str) -> tuple[str, Path] | None:
    """The first place that has `name.csv`, by its description."""
    places = {"bundled": bundled("datasets"), "BENCH_DATA_DIR": os.environ.get("BENCH_DATA_DIR")}
    for place, folder in {**places, "cache": cache_folder()}.items():
        if folder and (path := Path(folder) / f"{name}.csv").is_file():
            return place, path
    return None


def read_raw(source: Path | io.StringIO) -> pd.DataFrame:
    """A file as its source serves it. These are machine-written, so nothing is guessed."""
    try:
        table = pd.read_csv(source, keep_default_na=False, na_values=["", "?"])
    except ValueError as error:
        raise BadInput(f"{source} cannot be read: {error}") from None
    # OpenML's client writes 3 as 3.0, and the same data must have the same checksum.
    whole = [name for name, column in table.select_dtypes(float).items() if (column % 1 == 0).all()]
    return table.astype(dict.fromkeys(whole, "int64"))
