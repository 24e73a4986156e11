"""What an explainer works with."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np

from baycon_core._common import Array, NotApplicable
from baycon_core._features.rows import changed
from baycon_core._objective.target import Target
from baycon_core._search.archive import Archive
from baycon_core._search.case import Case
from baycon_core._search.embedding import Neighbourhood
from baycon_core._search.gradient import Gradient, smooth_form
from baycon_core._search.oracle import Oracle
from baycon_core._search.setup import Setup


class Search:
    """One search, as an explainer sees it: draw rows from `domain`, and pass them to `ask`.

    A row is an array with one float a feature; a categorical feature holds its level's position. The
    arrays below, from `rows` to `valid`, have one entry a candidate, in the order asked. Candidate 0 is `x`.

    Attributes
    ----------
    x : array
        The explained row.
    space : FeatureSpace
        Turns coded rows into tables and back.
    domain : Domain
        The rows that the constraints allow.
    distance : Gower
        Measures how far rows lie apart.
    prices : Prices
        What changes cost: by the user's `Cost`, or else by the paper's 1 − S_x · S_f.
    goal : Goal
        The target, resolved for this row and model.
    meter : Meter
        The budget, and what has been spent of it.
    complete_changes : int or None
        A brute-force search may set this: it tried every grid row with up to this many changes.
    finished : bool
        A brute-force search may set this: no row that it left out could be better.
    """

    complete_changes: int | None = None
    finished: bool = False

    def __init__(
        self, problem: Setup, row: Any, target: Target, max_seconds: float | None, max_rows: int | None
    ) -> None:
        self.problem = problem.for_target(target)
        case = Case.of(problem, row, target)
        oracle = Oracle(problem, case, max_seconds, max_rows)
        self._archive = Archive(oracle)
        self.x = case.x
        self.space = case.space
        self.domain = case.domain
        self.distance = case.distance
        self.prices = case.prices
        self.mender = case.mender
        self.goal = oracle.goal
        self.meter = oracle.meter

    def __len__(self) -> int:
        return len(self._archive.rows)

    @property
    def rows(self) -> Array:
        """The candidates, as coded rows."""
        return self._archive.rows

    @property
    def n_changed(self) -> Array:
        """How many features each candidate changes."""
        return self._archive.n_changed

    @property
    def gower(self) -> Array:
        """Each candidate's Gower distance from `x`."""
        return self._archive.gower

    @property
    def size(self) -> Array:
        """Each candidate's `distance.uncapped` from `x`, which settles ties in cost."""
        return self._archive.size

    @property
    def closeness(self) -> Array:
        """Each candidate's S_x * S_f."""
        return self._archive.closeness

    @property
    def effort(self) -> Array:
        """The sum of each candidate's `prices.terms`."""
        return self._archive.effort

    @property
    def cost(self) -> Array:
        """Each candidate's cost, by which answers are ordered."""
        return self._archive.cost

    @property
    def predictions(self) -> Array:
        """The model's class or number for each candidate."""
        return self._archive.predictions

    @property
    def output(self) -> Array:
        """Each candidate's regression output, or its probability of the wanted class."""
        return self._archive.output

    @property
    def response(self) -> Array:
        """For each candidate, a number that has to rise into `[goal.low, goal.high]`."""
        return self._archive.response

    @property
    def valid(self) -> Array:
        """Whether each candidate meets the target under all models, within the cap on changed features."""
        return self._archive.valid

    @property
    def asked_at(self) -> Array:
        """The seconds into the search at which each candidate was evaluated."""
        return self._archive.asked_at

    @property
    def n_refused(self) -> int:
        """How many rows `ask` has refused for breaking a constraint."""
        return self._archive.n_refused

    @property
    def training_rows(self) -> Array:
        """Coded training rows: all, or a fixed sample of 20,000."""
        return self.problem.sample

    @cached_property
    def embedding(self) -> Neighbourhood:
        """Rows as points of a continuous space, with the explained row's point and its bounds."""
        return Neighbourhood(self.problem.embedding, self.domain)

    @cached_property
    def _gradient(self) -> Gradient:
        form = smooth_form(self._archive.oracle.form, self.space)
        return Gradient(form, self.goal, self.embedding, self.x)

    @property
    def _is_linear(self) -> bool:
        try:
            return self._gradient.is_linear
        except NotApplicable:
            return False

    def gradient(self, points: Array) -> tuple[Array, Array]:
        """The model's `response` at points of the `embedding`, and its exact gradient there.

        Linear models and scikit-learn's MLPs have one, also behind scalers and one-hot encoders, and so do
        PyTorch modules. Any other model raises `NotApplicable`. The models of `must_hold` play no part.
        Each point counts in `stats.gradient_calls`, and as one row of the budget. It is no candidate.

        Parameters
        ----------
        points
            Points × coordinates.

        Returns
        -------
        tuple of arrays
            One response a point, and points × coordinates. A level's entry is the gain from moving weight to
            it from the explained row's own level.
        """
        gradient = self._gradient
        self.meter.batch_size(len(points))  # it ends the search if the budget is too short for them
        self.meter.gradient_calls += len(points)
        return gradient.at(points)

    def ask(self, rows: Array) -> Array:
        """Evaluate rows of the domain. A row is sent to the model once, however often it is asked about.

        A row that breaks an equality rule is first mended, by a change in another of the rule's features. A
        fraction in a column of whole numbers is rounded. When the budget runs out, this raises an exception
        that `explain` catches.

        Parameters
        ----------
        rows
            Coded rows.

        Returns
        -------
        array
            Each row's position among the candidates, or -1 if it breaks a constraint. A row that only
            changes too many features is evaluated, as a stepping stone, but is never valid.
        """
        return self._archive.ask(rows)

    def unseen(self, rows: Array) -> Array:
        """Leave out repeats, and rows that have been asked about.

        Parameters
        ----------
        rows
            Coded rows.

        Returns
        -------
        array
            The distinct new rows.
        """
        return self._archive.unseen(rows)

    def closeness_of(self, rows: Array) -> Array:
        """S_x * S_f of any rows, without the model.

        Parameters
        ----------
        rows
            Coded rows.

        Returns
        -------
        array
            One value a row, between 0 and 1.
        """
        n_changed = changed(rows, self.x).sum(axis=1)
        return np.asarray(self.distance.closeness(self.distance.between(rows, self.x), n_changed))

    def s_y(self) -> Array:
        """How well each candidate meets the target.

        Returns
        -------
        array
            S_y: 1 if it is met. Otherwise 0 for a class, and for a range the share of the way covered.
        """
        return self.goal.s_y(self.output, self.valid)

    def score(self) -> Array:
        """The paper's objective.

        Returns
        -------
        array
            F = S_x * S_y * S_f of every candidate.
        """
        return self.closeness * self.s_y()

    def outlier_ratio_of(self, rows: Array) -> Array:
        """How unusual any rows are. This costs no model rows.

        Parameters
        ----------
        rows
            Coded rows.

        Returns
        -------
        array
            Each row's outlier factor over the limit: above 1 is an outlier. 0 with the filter off.
        """
        return self._archive.case.outliers.ratios(rows)

    def outlier_ratio(self, positions: Array) -> Array:
        """`outlier_ratio_of` candidates, each worked out once.

        Parameters
        ----------
        positions
            Positions of candidates.

        Returns
        -------
        array
            One ratio a position.
        """
        return self._archive.outlier_ratio(positions)

    def plausible(self, positions: Array, most: int | None = None) -> Array:
        """Leave out the outliers, looking at as few candidates as possible.

        Parameters
        ----------
        positions
            Positions of candidates, most wanted first.
        most
            Stop when this many are kept. None keeps all.

        Returns
        -------
        array
            The positions that are kept, in their order.
        """
        return self._archive.plausible(positions, most)

    def best_first(self, mask: Array) -> Array:
        """Order candidates by rising cost. A tie goes to the smaller change, and then to the earlier one.

        Parameters
        ----------
        mask
            One boolean a candidate, such as `valid`.

        Returns
        -------
        array
            The positions of the marked candidates.
        """
        return self._archive.by_cost(np.flatnonzero(mask))
