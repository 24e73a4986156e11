"""The set-up that depends only on the model and the data."""

from __future__ import annotations

import copy
import os
import warnings
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from baycon_core._assumptions.completion import complete
from baycon_core._assumptions.constraints import Constraints
from baycon_core._common import Array, InputError, InputWarning, LRUCache
from baycon_core._constraints.checked import CheckedConstraints
from baycon_core._constraints.given import as_tuple
from baycon_core._features.distributions import training_distributions
from baycon_core._features.tables import as_table
from baycon_core._models.adapters import adapt_model
from baycon_core._models.adapters.base import ModelAdapter
from baycon_core._models.adapters.stated import StatedAdapter, StatedModel
from baycon_core._models.black_box import BlackBox
from baycon_core._models.plain.form import PlainForm
from baycon_core._models.plain.joint import JointForm
from baycon_core._models.steadiness import DRAWS_LOTS
from baycon_core._objective.cost import CheckedCost, Cost
from baycon_core._objective.margins import TargetMargins
from baycon_core._objective.plausibility import OutlierFilter, build_filter
from baycon_core._search.embedding import Embedding

VALUES_FOR_A_SEARCH = 100_000
VALUES_FOR_A_PROOF = 1_200_000
"""The longest table that a number gets, where a step bends it along a curve."""
SAMPLE_ROWS = 20_000
"""Ranges, levels and precision come from all the training rows; everything else from this many."""


class Setup:
    """What all searches of one explainer share.

    Attributes
    ----------
    space, constraints, black_box, outlier_filter
        The features, the checked constraints, the model, and the outlier filter or None.
    assumptions, in_force
        What was guessed from the table; and the stated constraints with those guesses and the model's facts.
    cost, must_hold, leeway
        The checked `Cost` or None, the further models, and the overshoot that answers must bear.
    reads_boxes
        Whether a box of rows may be checked by reading the models. A `Judge` asks them.
    sample
        Coded training rows: all, or a fixed sample of a large table.
    joint_forms, margins, runs, backgrounds
        What recent rows have worked out from the models, and the next ones are likely to need.
    """

    def __init__(
        self,
        model: Any,
        data: Any,
        categorical: Any,
        constraints: Constraints | None,
        plausibility: str | None,
        ordered: Any = None,
        cost: Cost | None = None,
        must_hold: Any = None,
        most_values: int = VALUES_FOR_A_SEARCH,
        leeway: float = 0,
    ) -> None:
        if not (pd.api.types.is_number(leeway) and 0 <= leeway < np.inf):
            raise InputError(f"leeway must be a share of the change, from 0 up; got {leeway!r}.")
        self.leeway, self.reads_boxes = float(leeway), most_values > 0
        constraints = Constraints() if constraints is None else constraints
        if not isinstance(constraints, Constraints):
            raise InputError(f"constraints must be a Constraints object; got {constraints!r}.")
        if not isinstance(must_hold, list | tuple | None):
            raise InputError("must_hold must be a list of models, such as that of retrained(model, X, y).")
        adapter = adapt_model(model, data)
        completed = complete(constraints, as_table(data), as_tuple(categorical), ordered, cost, adapter.facts)
        self.assumptions, self.in_force = completed.assumptions, completed.constraints
        self.constraints = CheckedConstraints(
            completed.constraints, data, completed.categorical, ordered, completed.assumed_rules
        )
        self.space, table = self.constraints.space, as_table(data)
        if len(table) > SAMPLE_ROWS:
            # A fixed seed: which rows are outliers must not depend on the search's seed.
            table = table.iloc[
                np.sort(np.random.default_rng(0).choice(len(table), SAMPLE_ROWS, replace=False))
            ]
        self.sample = self.space.encode(table)
        self.distributions = training_distributions(self.space, self.sample)
        self.joint_forms: LRUCache[JointForm] = LRUCache()
        self.margins: LRUCache[TargetMargins] = LRUCache()
        self.runs: LRUCache[dict[int, tuple[Array, Array]]] = LRUCache()
        self.backgrounds: LRUCache[Array] = LRUCache()
        self.cost = None if cost is None else CheckedCost(cost, self.space, self.sample)
        self.outlier_filter = self.build_filter(plausibility)
        self.black_box = BlackBox(adapter, self.constraints, self.sample, most_values)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", InputWarning)  # a bootstrap sample may well lack a level
            self.must_hold = [
                BlackBox(_at_the_threshold_of(adapter, one, data), self.constraints, self.sample, most_values)
                for one in must_hold or ()
            ]
        if most_values and any(black_box.draws_lots() for black_box in (self.black_box, *self.must_hold)):
            message = (
                f"No answer is certain to hold: {DRAWS_LOTS}. Switch off dropout or any other randomness."
            )
            warnings.warn(message, InputWarning, stacklevel=3)
        self._warm_process: int | None = None

    def warm_up(self) -> None:
        """Run the kernels of the forms and of the outlier filter on one row, once a process."""
        if self._warm_process == os.getpid():
            return
        row = self.sample[:1]
        for black_box in (self.black_box, *self.must_hold):
            if isinstance(form := black_box.form(self.space, row[0]), PlainForm):
                form.raw(row)
        if self.outlier_filter is not None:
            self.outlier_filter.factors(self.space.parts, self.space.part_codes(row))
        self._warm_process = os.getpid()

    @cached_property
    def embedding(self) -> Embedding:
        return Embedding(self.space, self.sample)

    def narrowed(self, own: Constraints | None) -> Setup:
        """With one row's own constraints too. All else is shared."""
        if own is None:
            return self
        if not isinstance(own, Constraints):
            raise InputError(f"constraints must be a Constraints object; got {own!r}.")
        return self.under(self.constraints.narrowed(own))

    def under(self, constraints: CheckedConstraints) -> Setup:
        twin = copy.copy(self)
        twin.constraints = constraints
        return twin

    def for_target(self, target: Any) -> Setup:
        """A model whose own `predict` gives a probability is a classifier, unless the target is a range."""
        wants_a_number = getattr(target, "is_a_number", False)
        return self._with_numbers if wants_a_number and self.black_box.predicts_probability else self

    @cached_property
    def _with_numbers(self) -> Setup:
        twin = copy.copy(self)
        twin.black_box, *twin.must_hold = (
            box.as_number() if box.predicts_probability else box for box in (self.black_box, *self.must_hold)
        )
        return twin

    def build_filter(self, name: str | None) -> OutlierFilter | None:
        return build_filter(name, self.space.parts, self.space.part_codes(self.sample))


def _at_the_threshold_of(first: ModelAdapter, model: Any, data: Any) -> ModelAdapter:
    """A threshold that the user has stated holds for each further model that has none of its own."""
    adapter = adapt_model(model, data)
    has_two_probabilities = (
        adapter.score_kind == "probability" and adapter.classes is not None and len(adapter.classes) == 2
    )
    if (
        isinstance(first, StatedAdapter)
        and first.threshold
        and has_two_probabilities
        and adapter.threshold is None
    ):
        return adapt_model(StatedModel(adapter, threshold=first.threshold), data)
    return adapter
