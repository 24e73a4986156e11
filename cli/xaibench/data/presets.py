"""What the catalogue adds to the constraints of a named data set: its special codes, and its preset."""

from typing import Any, TypeVar

from xaibench.config.constraints import PresetOrConstraints
from xaibench.data.catalogue import Entry, Preset, catalogue
from xaibench.data.dataset import Dataset
from xaibench.errors import BadInput

Spec = TypeVar("Spec", bound=PresetOrConstraints)
_DIRECTIONS = ("immutable", "increase_only", "decrease_only")


def preset_of(name: str, entry: Entry | None) -> Preset:
    if entry is None or entry.preset is None:
        named = ", ".join(other for other, known in catalogue().items() if known.preset)
        raise BadInput(
            f"{name} has no preset; state its constraints. These named data sets have one: {named}."
        )
    return entry.preset


def with_catalogue(spec: Spec, dataset: Dataset) -> Spec:
    """The constraints in full. What the user says of a column's direction replaces the preset's."""
    codes = dataset.entry.special if dataset.entry else []
    special = {name: codes for name, column in dataset.X.items() if column.isin(codes).any()}
    # To state that a column holds numbers is to say that none of them is a code.
    numbers = [name for name in dataset.X if spec.infer and dataset.stated_types.get(name) == "number"]
    update: dict[str, Any] = {
        "special": {name: [] for name in numbers} | special | spec.special,
        "preset": False,
    }
    if spec.preset:
        preset = preset_of(dataset.name, dataset.entry).constraints
        directed = {column for key in _DIRECTIONS for column in getattr(spec, key)}
        for key in _DIRECTIONS:
            kept = [column for column in getattr(preset, key) if column not in directed]
            update[key] = [*kept, *getattr(spec, key)]
        update["together"] = spec.together or preset.together
    whole: Spec = spec.model_copy(update=update)
    return whole
