"""Follows the table's columns through an estimator's steps, to those that take them as levels or codes."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.naive_bayes import CategoricalNB
from sklearn.preprocessing import FunctionTransformer

from baycon_core._models.adapters.alignment import Levels
from baycon_core._models.adapters.base import is_unchanged
from baycon_core._models.adapters.lightgbm import LightGbmAdapter, splits_by_level
from baycon_core._models.sklearn_private import level_encoder

_WRAPPED = ("best_estimator_", "regressor_", "estimator_", "binning_process_")
_CHANGED = None
"""Stands for the name of a column whose values are no longer those of the table."""


class ColumnUses:
    """Each step gets a list of `names`: for each of its inputs, the table's column that this still equals.

    Attributes
    ----------
    categorical, levels
        The columns that some step takes as categories; and for those of an encoder, the levels that it knows.
    special
        The codes that a scorecard's binning sets apart.
    """

    def __init__(self, model: Any, names: list[Hashable]) -> None:
        self.categorical: list[Hashable] = []
        self.levels: dict[Hashable, Levels] = {}
        self.special: dict[Hashable, list[Any]] = {}
        self._follow(model, names)

    def _follow(self, step: Any, names: list[Hashable]) -> list[Hashable]:
        """Note what the step says. It returns the `names` of its outputs, or none if that is unknown."""
        if step is None or (isinstance(step, str) and step == "passthrough") or hasattr(step, "fit_resample"):
            return names
        if isinstance(step, FunctionTransformer):
            return names if step.func is None else []
        if hasattr(step, "steps"):
            for _, inner in step.steps:
                names = self._follow(inner, names)
            return names
        if isinstance(step, ColumnTransformer):
            return self._follow_branches(step, names)
        if getattr(step, "n_features_in_", len(names)) not in (0, len(names)) or not names:
            return []
        if isinstance(step, SimpleImputer):  # it leaves out an empty column, and may add indicators
            kept = [name for name, fill in zip(names, step.statistics_, strict=True) if pd.notna(fill)]
            return kept + [_CHANGED] * (len(step.get_feature_names_out()) - len(kept))
        self._note_levels(step, names)
        self.categorical += [names[position] for position in _categorical_inputs(step, names)]
        self.special |= {names[position]: codes for position, codes in _special_codes(step, names).items()}
        for inner in _inner_models(step):
            self._follow(inner, names)
        return []

    def _follow_branches(self, step: ColumnTransformer, names: list[Hashable]) -> list[Hashable]:
        if not hasattr(step, "transformers_") or step.n_features_in_ != len(names):
            return []
        inputs = pd.Series(names, getattr(step, "feature_names_in_", None), dtype=object)
        outputs: list[Hashable] = [_CHANGED] * max(place.stop for place in step.output_indices_.values())
        for label, inner, chosen in step.transformers_:
            place = step.output_indices_[label]
            if place.start < place.stop and not callable(chosen):
                passed = self._follow(inner, _chosen(inputs, chosen))
                if len(passed) == place.stop - place.start:
                    outputs[place] = passed
        return outputs

    def _note_levels(self, step: Any, names: list[Hashable]) -> None:
        known = dict(enumerate(getattr(step, "categories_", ())))
        if is_unchanged(step, "xrf_core"):
            known = getattr(step, "levels_", {})
        elif len(known) != len(names):
            return
        self.levels |= {names[position]: Levels(levels) for position, levels in known.items()}


def _chosen(inputs: pd.Series, columns: Any) -> list[Hashable]:
    """A `ColumnTransformer` chooses by name, position or mask; by one, a list or a slice."""
    keys = [columns.start, columns.stop] if isinstance(columns, slice) else np.ravel(columns).tolist()
    by = inputs.loc if any(isinstance(key, str) for key in keys) else inputs.iloc
    return list(by[columns if isinstance(columns, slice) else keys])


def _inner_models(step: Any) -> list[Any]:
    """The models inside a step that get the same columns as it does."""
    attributes = dict(getattr(step, "__dict__", {}))
    if "estimators_" in attributes:  # in an ensemble, `estimator_` is the unfitted template
        attributes.pop("estimator_", None)
    inner = [level_encoder(step), *map(attributes.get, _WRAPPED)]
    inner += [one for _, one in getattr(step, "transformer_list", ())]
    inner += list(getattr(step, "named_estimators_", {}).values())
    inner += [fold.estimator for fold in getattr(step, "calibrated_classifiers_", ())[:1]]
    if type(step).__name__ == "FrozenEstimator":
        inner.append(step.estimator)
    if type(step).__module__ == "sklearn.multiclass":
        inner += getattr(step, "estimators_", [])[:1]
    return [one for one in inner if one is not None]


def _categorical_inputs(step: Any, names: list[Hashable]) -> list[int]:
    if isinstance(step, CategoricalNB):
        is_categorical = [True] * len(names)
    elif LightGbmAdapter.accepts(step):
        is_categorical = splits_by_level(getattr(step, "booster_", step))
    elif is_unchanged(step, "xgboost") and hasattr(step, "get_booster"):
        is_categorical = [kind == "c" for kind in step.get_booster().feature_types or ()]
    elif is_unchanged(step, "catboost"):
        return list(step.get_cat_feature_indices())
    elif is_unchanged(step, "interpret"):
        is_categorical = [isinstance(bins[0], Mapping) for bins in getattr(step, "bins_", ())]
    elif is_unchanged(step, "category_encoders"):
        is_categorical = [name in step.cols for name in step.feature_names_in_]
    else:
        is_categorical = [binning.dtype == "categorical" for binning in _binnings(step)]
    return np.flatnonzero(is_categorical[: len(names)]).tolist()


def _special_codes(step: Any, names: list[Hashable]) -> dict[int, list[Any]]:
    found = {}
    for position, binning in enumerate(_binnings(step)[: len(names)]):
        codes = binning.special_codes
        groups = codes.values() if isinstance(codes, dict) else [] if codes is None else [codes]
        if listed := [code for group in groups for code in np.ravel(np.array(group, object))]:
            found[position] = listed
    return found


def _binnings(step: Any) -> list[Any]:
    """The binnings of optbinning's `BinningProcess`, one for each input column."""
    if not (is_unchanged(step, "optbinning") and hasattr(step, "get_binned_variable")):
        return []
    return [step.get_binned_variable(name) for name in step.variable_names]
