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
    """It is frozen, so that a proof can try a copy with other constraints.

    Attributes
    ----------
    space, x, target
        The features, widened to hold the row if need be; the row's codes; and the wanted prediction.
    domain, distance, prices, outliers
        Where the row may go, how far that is, what it costs, and whether it is plausible.
    """

    space: FeatureSpace
    x: Array
    target: Target
    domain: Domain
    distance: Gower
    prices: Prices
    outliers: OutlierCheck

    @classmethod
    def of(cls, setup: Setup, row: Any, target: Target) -> Case:
        space, x = setup.space.read_row(row)
        domain = Domain(setup.constraints, space, x)
        prices = PaperPrices(space, x) if setup.cost is None else UserPrices(setup.cost, space, x)
        return cls(space, x, target, domain, Gower(space), prices, OutlierCheck(setup.outlier_filter, domain))

    @cached_property
    def repair(self) -> EqualityRepair:
        return EqualityRepair(self.domain, self.prices.of)
