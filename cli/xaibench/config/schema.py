"""The top level of a config. Here and in its sections, docstrings become the JSON Schema's descriptions."""

import re
import unicodedata
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from xaibench.config.counterfactuals import Counterfactuals
from xaibench.config.dataset import DatasetSpec
from xaibench.config.fields import ConfigSection, Several, choice, shorthand
from xaibench.config.xrf import Xrf

Study = Literal["baycon", "baycon_rounded", "xrf", "xrf_ablation", "xrf_trees"]
_Dataset = Annotated[DatasetSpec, shorthand(lambda name: {"name": name}, str | DatasetSpec)]


class Config(ConfigSection):
    """One experiment of `bench run`."""

    name: Annotated[str, Field(min_length=1, max_length=80)]
    """The name of the result folder; by default the file's name."""
    dataset: Several[_Dataset]
    """One data set, or a list of them."""
    study: Annotated[Study, choice(Study)] | None = None
    """The paper's study that this is. Only such a run gets published figures and verdicts."""
    seed: Several[Annotated[int, Field(ge=0, lt=2**31)]] = [0]
    """One seed, or a list. Each has its own split, models and rows, and the report pools them."""
    notes: list[str] = Field(default_factory=list)
    """Shown in the report; for departures from a protocol."""
    counterfactuals: Counterfactuals | None = None
    xrf: Xrf | None = None
    also: list[str] = Field(default_factory=list)
    """Other configs to run after this one, each into its own folder; paths are relative to this one."""

    @field_validator("name")
    @classmethod
    def _folder_name(cls, name: str) -> str:
        name = unicodedata.normalize("NFC", name)
        if not re.fullmatch(r"\w([\w .+-]*\w)?", name):
            raise ValueError(
                f"{name!r} cannot name a folder. Use letters, digits, spaces and _ . + -, "
                "with a letter or digit at each end."
            )
        return name

    @model_validator(mode="after")
    def _something_to_run(self) -> Self:
        if self.counterfactuals is None and self.xrf is None:
            raise ValueError("There is nothing to run: add a counterfactuals or an xrf section.")
        if len(self.seed) > 1 and (self.study or (self.xrf and self.xrf.grid_search)):
            raise ValueError("A paper's study and a grid search take one seed. Use repeats for more runs.")
        needed = "counterfactuals" if self.study in ("baycon", "baycon_rounded") else "xrf"
        if self.study is not None and getattr(self, needed) is None:
            raise ValueError(
                f"The study {self.study} needs the section {needed}. Add it, or set study to null."
            )
        return self

    def with_searches(self, **keys: Any) -> Self:
        """A copy with other values for some keys of `counterfactuals`."""
        assert self.counterfactuals is not None
        return self.model_copy(update={"counterfactuals": self.counterfactuals.model_copy(update=keys)})
