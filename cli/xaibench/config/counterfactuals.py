"""The `counterfactuals` section."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, SerializerFunctionWrapHandler, model_serializer, model_validator

from xaibench.config.components import MethodSpec, ModelSpec, check_name
from xaibench.config.constraints import CostSpec, PresetOrConstraints
from xaibench.config.fields import (
    Amount,
    ConfigSection,
    Count,
    Index,
    Label,
    Retrained,
    Seconds,
    Several,
    Share,
    choice,
    shorthand,
)
from xaibench.errors import unknown

TargetWord = Literal["other_class", "increase", "decrease", "above", "below"]


class Instances(ConfigSection):
    """The rows to explain: at random, by number (from 0), at percentiles of the target, or declined ones."""

    random: Count | None = None
    rows: Several[Index] | None = None
    percentiles: Several[Annotated[float, Field(ge=0, le=100)]] | None = None
    declined: Count | None = None
    """For each model and target, so many of the held-out rows that miss the target."""
    own_split: bool = False
    """With declined: each model has its own held-out rows, so that as many searches cover more people."""

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if sum(way is not None for way in (self.random, self.rows, self.percentiles, self.declined)) != 1:
            raise ValueError("Give exactly one of random, rows, percentiles and declined.")
        if self.own_split and self.declined is None:
            raise ValueError("own_split needs declined.")
        return self

    @property
    def count(self) -> int:
        return self.random or self.declined or len(self.rows or self.percentiles or ())


class TargetSpec(ConfigSection):
    """One of: a `rule` word, a range, a `shift`, several classes, or one (with a least `probability`)."""

    rule: Annotated[TargetWord, choice(TargetWord)] | None = None
    between: tuple[float | None, float | None] | None = None
    shift: Annotated[float, Field(allow_inf_nan=False)] | None = None
    any_of: Several[Label] | None = None
    label: Label | None = None
    probability: Share | None = None

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if (
            sum(kind is not None for kind in (self.rule, self.between, self.shift, self.any_of, self.label))
            != 1
        ):
            raise ValueError("Give exactly one of rule, between, shift, any_of and label.")
        if self.shift == 0:
            raise ValueError("A shift of 0 asks for nothing.")
        if self.probability is not None and self.label is None:
            raise ValueError("probability needs a label.")
        if not self.bounds[0] <= self.bounds[1]:
            raise ValueError(f"The range from {self.bounds[0]:g} to {self.bounds[1]:g} is empty.")
        return self

    @property
    def bounds(self) -> tuple[float, float]:
        low, high = self.between or (None, None)
        return -float("inf") if low is None else low, float("inf") if high is None else high

    @property
    def shown(self) -> str:
        if self.between is not None:
            return "between {:.12g} and {:.12g}".format(*self.bounds)
        if self.shift is not None:
            return f"shift {self.shift:.12g}"
        if self.any_of is not None:
            return f"any of {', '.join(map(str, self.any_of))}"
        return self.rule or f"label {self.label}" + (
            "" if self.probability is None else f" at {self.probability}"
        )


_Model = Annotated[ModelSpec, shorthand(lambda name: {"name": name}, str | ModelSpec)]
_Method = Annotated[MethodSpec, shorthand(lambda name: {"name": name}, str | MethodSpec)]
_Target = Annotated[TargetSpec, shorthand(lambda rule: {"rule": rule}, TargetWord | TargetSpec)]
_Metric = Annotated[str, AfterValidator(lambda name, info: check_name("metric", name, info))]


def _preset(word: Any) -> dict[str, bool]:
    if word != "preset":
        raise unknown("constraints", word, ["preset"])
    return {"preset": True}


_Constraints = Annotated[PresetOrConstraints, shorthand(_preset, Literal["preset"] | PresetOrConstraints)]


class ForOneDataset(ConfigSection):
    """Each key that is given replaces that of the section."""

    instances: Instances = Instances(random=10)
    targets: Several[_Target] | None = None
    constraints: _Constraints = PresetOrConstraints()
    cost: CostSpec | None = None

    @model_serializer(mode="wrap")
    def _only_what_is_given(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        return {key: value for key, value in dump(self).items() if key in self.model_fields_set}


class OtherCost(CostSpec):
    """A further cost, under which the stored answers are scored."""

    search_again: bool = False
    """Whether the methods that take a cost search again, and are told this one."""


class TrackBudgets(ConfigSection):
    """What every method on a track gets."""

    asking_rows: Annotated[Count, Field(ge=2)] = 20_000
    reading_seconds: Seconds = 5
    lasting_models: Retrained = 10
    """Retrained copies of the model, which are offered as `must_hold`."""


class Counterfactuals(ConfigSection):
    models: Several[_Model] = [ModelSpec(name="random_forest")]
    methods: Several[_Method] = [MethodSpec(name="baycon")]
    instances: Instances = Instances(random=10)
    targets: Several[_Target] | None = None
    """By default other_class, or increase and decrease."""
    constraints: _Constraints = PresetOrConstraints()
    cost: CostSpec | None = None
    """By default the paper's 1 - F."""
    other_costs: dict[Annotated[str, Field(pattern="^[a-z][a-z0-9_]{0,39}$")], OtherCost] = {}
    """By name. Each gets tables of its own, in a subfolder of that name."""
    track_budgets: TrackBudgets = TrackBudgets()
    published: str | None = None
    """A file of results, relative to the config. A job that it holds need not run."""
    leeway: Amount = 0
    """An answer must still work when each changed number goes on by up to this share of its change."""
    retrain: Retrained = 0
    """An answer must hold under this many retrained copies of the model too."""
    must_hold: list[_Model] = []
    """And under these models, which are trained on the same rows."""
    metrics: Several[_Metric] | None = None
    """Further measures of the answers: built-in names, or import paths of functions."""
    test_size: Annotated[float, Field(gt=0, le=0.5)] | None = None
    """A share of the rows is kept from training too, and each model's accuracy or R² is measured on it.

    With declined instances it is 0.2 by default.
    """
    repeats: Count = 1
    time_limit: Seconds = 900
    """Seconds for one search."""
    training_time_limit: Seconds = 3600
    """Seconds for training and tuning one black box, and for setting up one method."""
    by_dataset: dict[str, ForOneDataset] = Field(default_factory=dict)
    """By a data set's name: its own instances, targets, constraints or cost."""

    @model_validator(mode="after")
    def _one_question_a_track(self) -> Self:
        if self.has_tracks and (self.retrain or self.must_hold):
            raise ValueError(
                "Tracks cannot go with retrain or must_hold. The lasting track has its own models."
            )
        if taken := self.other_costs.keys() & {"jobs", "answers"}:
            raise ValueError(f"other_costs: a run has a folder {taken.pop()!r} already. Choose another name.")
        return self

    @property
    def has_tracks(self) -> bool:
        return any(method.track for method in self.methods)

    def for_dataset(self, name: str) -> Self:
        own = self.by_dataset.get(name, ForOneDataset())
        return self.model_copy(update={key: getattr(own, key) for key in own.model_fields_set})
