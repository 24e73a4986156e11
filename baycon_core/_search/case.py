"""One explained row, and all that follows from it without the model."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from baycon_core._common import Array
from baycon_core._constraints.domain import Domain
from baycon_core._constraints.mending import EqualityRepair
from baycon_core._features.space import FeatureSpace
from baycon_core._objective.distance import Gower
from baycon_core._objective.prices import PaperPrices, Prices, UserPrices
from baycon_core._objective.target import Target
from baycon_core._search.outliers import OutlierCheck
from baycon_core._search.setup import Setup


@dataclass(frozen=True)
class Case:
    """`x` is the row's codes. `space` is the set-up's, widened to hold the row if need be."""

    setup: Setup
    space: FeatureSpace
    x: Array
    target: Target

    @classmethod
    def of(cls, setup: Setup, row: Any, target: Target) -> Case:
        return cls(setup, *setup.space.read_row(row), target)

    @cached_property
    def domain(self) -> Domain:
        return Domain(self.setup.constraints, self.space, self.x)

    @cached_property
    def distance(self) -> Gower:
        return Gower.of(self.space)

    @cached_property
    def prices(self) -> Prices:
        cost = self.setup.cost
        return PaperPrices(self.space, self.x) if cost is None else UserPrices(cost, self.space, self.x)

    @cached_property
    def outliers(self) -> OutlierCheck:
        return OutlierCheck(self.setup.outlier_filter, self.domain)

    @cached_property
    def repair(self) -> EqualityRepair:
        return EqualityRepair(self.domain, self.prices.of)
