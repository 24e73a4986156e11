"""The pipeline steps that are known to treat each column by itself, and what they do to a number.

That a step does so is never guessed from a sample: a step that mixes columns may do it in rare rows alone.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn import compose, impute, preprocessing
from sklearn.pipeline import Pipeline

from baycon_core._models.adapters.base import is_unchanged
from baycon_core._models.plain.structure import Bends, Unreadable

SCALERS = (
    preprocessing.StandardScaler,
    preprocessing.MinMaxScaler,
    preprocessing.MaxAbsScaler,
    preprocessing.RobustScaler,
)
_RISING_FUNCTIONS = (
    np.log,
    np.log1p,
    np.log2,
    np.log10,
    np.sqrt,
    np.cbrt,
    np.exp,
    np.expm1,
    np.tanh,
    np.arcsinh,
)
_ENCODERS = (preprocessing.OneHotEncoder, preprocessing.OrdinalEncoder, preprocessing.TargetEncoder)
_RISING_STEPS = (preprocessing.QuantileTransformer, preprocessing.PowerTransformer)


@dataclass(frozen=True)
class _SoFar:
    bends: Bends
    has_moved: bool = False
    """Whether numbers are no longer in their own units, so that a later step's edges are not either."""


@dataclass(frozen=True)
class Branches:
    """Lists of steps that each get the same input, as the folds of a calibration do."""

    of_steps: list[list[Any]]


def bends_of(steps: Iterable[Any], before: Bends, is_stated: bool) -> Bends:
    """`is_stated` is the user's word that all steps treat columns apart. Raises `Unreadable`."""
    return _after_all(steps, _SoFar(before), is_stated).bends


def _after_all(steps: Iterable[Any], so_far: _SoFar, is_stated: bool) -> _SoFar:
    for step in steps:
        so_far = _after(step, so_far, is_stated)
    return so_far


def _after(step: Any, so_far: _SoFar, is_stated: bool) -> _SoFar:
    kind, bends = type(step), so_far.bends
    function = step.func if kind is preprocessing.FunctionTransformer else step
    if function is None or isinstance(step, str):
        return so_far
    if _encodes_levels(step):
        return replace(so_far, bends=replace(bends, levels=(*bends.levels, *_telling_levels(step))))
    if kind is Pipeline:
        return _after_all((inner for _, inner in step.steps), so_far, is_stated)
    if kind is compose.ColumnTransformer:
        return _after(Branches([[inner] for _, inner, _ in step.transformers_]), so_far, is_stated)
    if kind is Branches:
        has_moved = so_far.has_moved
        for steps in step.of_steps:
            branch = _after_all(steps, _SoFar(bends, so_far.has_moved), is_stated)
            bends = branch.bends
            has_moved |= branch.has_moved
        return _SoFar(bends, has_moved)
    if kind in SCALERS and not getattr(step, "clip", False):
        return _SoFar(bends, True)
    if kind in (*SCALERS, *_RISING_STEPS) or any(function is rising for rising in _RISING_FUNCTIONS):
        return _SoFar(replace(bends, is_smooth=True), True)
    if kind is impute.SimpleImputer and (pd.isna(code := step.missing_values) or isinstance(code, str)):
        return so_far
    if kind is impute.SimpleImputer and not so_far.has_moved:  # it is a straight line, but at its code
        return _SoFar(replace(bends, edges=(*bends.edges, step.missing_values), is_smooth=True))
    if (edges := _edges(step)) is not None and not so_far.has_moved:
        return _SoFar(replace(bends, edges=(*bends.edges, *edges), has_bins=True), True)
    is_elementwise = isinstance(function, np.ufunc) and function.nin == 1
    if (
        is_stated
        or is_elementwise
        or edges is not None
        or kind in (preprocessing.SplineTransformer, impute.SimpleImputer)
    ):
        return _SoFar(replace(bends, is_wavy=True), True)
    raise Unreadable(f"its step {kind.__name__} is not known to treat each column by itself")


def _encodes_levels(step: Any) -> bool:
    """Whether the step encodes each column's levels apart. A hashing encoder mixes columns instead."""
    is_category_encoder = is_unchanged(step, "category_encoders") and hasattr(step, "cols")
    return type(step) in _ENCODERS or (is_category_encoder and not hasattr(step, "hash_method"))


def _telling_levels(encoder: Any) -> list[float]:
    """Two of each column's levels that are numbers, and that are not lumped together as infrequent."""
    columns = getattr(encoder, "categories_", ())
    telling = []
    for levels, rare in zip(
        columns, getattr(encoder, "infrequent_categories_", [None] * len(columns)), strict=True
    ):
        known = pd.Series(levels).dropna()
        frequent = known if rare is None else known[~known.isin(rare)]
        telling += [float(level) for level in frequent[:2] if pd.api.types.is_number(level)]
    return telling


def _edges(step: Any) -> list[float] | None:
    """For a step that sorts numbers into bins, the edges of all its columns."""
    if type(step) is preprocessing.KBinsDiscretizer:
        return list(np.concatenate(step.bin_edges_))
    if type(step) is preprocessing.Binarizer:
        return [step.threshold]
    if not (is_unchanged(step, "optbinning") and hasattr(step, "get_binned_variable")):
        return None
    edges = []
    for binning in map(step.get_binned_variable, step.get_support(names=True)):
        codes = binning.special_codes
        # The splits of a categorical column are lists of its levels, which may be numbers too.
        for some in (*binning.splits, *(codes.values() if isinstance(codes, dict) else [codes])):
            edges += [float(edge) for edge in np.ravel(some) if pd.api.types.is_number(edge)]
    return edges
