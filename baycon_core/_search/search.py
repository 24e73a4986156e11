"""What an explainer works with: every candidate of one search, with what the model said about it."""

from functools import cached_property

import numpy as np

from baycon_core._common import Array, NotApplicable
from baycon_core._features.rows import changed, fingerprints
from baycon_core._models.plain.form import PlainForm
from baycon_core._objective.prices import PaperPrices
from baycon_core._search.case import Case
from baycon_core._search.embedding import Neighbourhood
from baycon_core._search.gradient import Gradient, smooth_form
from baycon_core._search.leeway import Leeway
from baycon_core._search.oracle import Evaluation, Oracle

REFUSED = -1
"""The position of a row that breaks a constraint, and so is no candidate."""
_FIRST_CAPACITY = 512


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
    training_rows : array
        Coded training rows: all, or a fixed sample of 20,000.
    rows, n_changed, asked_at
        The candidates; how many features each changes; and the seconds into the search when it was evaluated.
    gower, size, closeness
        Its Gower distance from `x`; its `distance.uncapped`, which settles ties in cost; and its S_x * S_f.
    effort, cost
        The sum of its `prices.terms`; and its cost, by which answers are ordered.
    predictions, output, response
        The model's class or number; the regression output or the wanted class's probability; and a number
        that has to rise into `[goal.low, goal.high]`.
    valid
        Whether it meets the target under all models, within the cap on changed features.
    n_refused : int
        How many rows `ask` has refused for breaking a constraint.
    complete_changes : int or None
        A brute-force search may set this: it tried every grid row with up to this many changes.
    finished : bool
        A brute-force search may set this: no row that it left out could be better.
    """

    complete_changes: int | None = None
    finished: bool = False
    _forgives_noise: bool = False

    def __init__(self, case: Case, max_seconds: float | None = None, max_rows: int | None = None) -> None:
        self.case, setup = case, case.setup
        self.oracle = oracle = Oracle(case, max_seconds, max_rows)
        self.x, self.space, self.domain = case.x, case.space, case.domain
        self.distance, self.prices, self.repair = case.distance, case.prices, case.repair
        self.goal, self.meter = oracle.goal, oracle.meter
        self.training_rows = setup.sample
        self._leeway = Leeway(case.domain, oracle) if setup.leeway else None
        self._positions: dict[int, int] = {}
        """By fingerprint, so that no row is sent to the model twice."""
        self._buffer = np.empty((_FIRST_CAPACITY, len(case.x)))
        self.rows = self._buffer[:0]
        self.predictions = oracle.start.predictions[:0]
        self.effort = self.cost = self.gower = self.size = self.closeness = np.empty(0)
        self.output = self.response = self.asked_at = self._outlier_ratio = np.empty(0)
        self.n_changed = np.empty(0, int)
        self.valid = self._is_confirmed = np.empty(0, bool)
        self._must_hold_offset = 0.0
        # Gower's distance stops growing where a number has moved by its whole training range.
        farthest = np.fmax(case.domain.high - case.x, case.x - case.domain.low)
        may_be_capped = ((farthest > case.space.high - case.space.low) & ~case.space.categorical).any()
        self._size_is_gower = not (may_be_capped or case.distance.groups)
        self.n_refused = 0
        self._add(case.x[None], oracle.start)

    def __len__(self) -> int:
        return len(self.rows)

    def ask(self, rows: Array) -> Array:
        """Evaluate coded rows. It gives their positions among the candidates; -1 for a broken constraint.

        A row is sent to the model once, however often it is asked about. One that breaks an equality rule is
        first mended, by a change in another of the rule's features. A fraction in a column of whole numbers
        is rounded. Float noise, up to a millionth of a column's largest value, is no change. A row that only
        changes too many features is evaluated, as a stepping stone, but is never valid. When the budget runs
        out, this raises an exception that `explain` catches.
        """
        rows = np.where(self.space.whole, np.rint(rows), rows)
        if self._forgives_noise:
            rows = self._as_meant(rows)
        rows = self.repair.mended(rows) + 0.0  # no -0.0
        new = self.unseen(rows)
        allowed = self.domain.in_bounds(new)
        allowed[allowed] = self.domain.obeys_rules(new[allowed])
        if not allowed.all():
            self.n_refused += int((~allowed).sum())
            self._positions.update(dict.fromkeys(fingerprints(new[~allowed]).tolist(), REFUSED))
            new = new[allowed]
        size = self.oracle.batch_size()
        while len(new):
            evaluation = self.oracle.ask(new[:size])
            if self._leeway is not None:
                self._leeway.probe(new[:size], evaluation)
            self._add(new[:size], evaluation)
            new = new[size:]
            size = self.oracle.batch_size() if len(new) else 0
        return self._positions_of(rows)

    def unseen(self, rows: Array) -> Array:
        """The distinct rows that have not been asked about."""
        keys = fingerprints(rows).tolist()
        distinct = {key: i for i, key in enumerate(keys) if key not in self._positions}
        return np.asarray(rows[list(distinct.values())])

    @cached_property
    def embedding(self) -> Neighbourhood:
        """Rows as points of a continuous space, with the explained row's point and its bounds."""
        return Neighbourhood(self.oracle.setup.embedding, self.domain)

    @cached_property
    def _gradient(self) -> Gradient:
        return Gradient(smooth_form(self.oracle.form, self.space), self.goal, self.embedding, self.x)

    @property
    def _is_linear(self) -> bool:
        try:
            return self._gradient.is_linear
        except NotApplicable:
            return False

    def gradient(self, points: Array) -> tuple[Array, Array]:
        """The model's `response` at points of the `embedding`, and its exact gradient: points × coordinates.

        A level's entry is the gain from moving weight to it from the explained row's own level. Linear models
        and scikit-learn's MLPs have a gradient, also behind scalers and one-hot encoders, and so do PyTorch
        modules. Any other model raises `NotApplicable`. The models of `must_hold` play no part.
        Each point counts in `stats.gradient_calls`, and as one row of the budget. It is no candidate.
        """
        gradient = self._gradient
        self.meter.batch_size(len(points))  # it ends the search if the budget is too short for them
        self.meter.gradient_calls += len(points)
        return gradient.at(points)

    def closeness_of(self, rows: Array) -> Array:
        """S_x * S_f of any rows, without the model."""
        n_changed = changed(rows, self.x).sum(axis=1)
        return np.asarray(self.distance.closeness(self.distance.between(rows, self.x), n_changed))

    def s_y(self) -> Array:
        """Each candidate's S_y: 1 if it is valid. Else 0, or for a range the share of the way."""
        return self.goal.s_y(self.output, self.valid)

    def score(self) -> Array:
        """The paper's objective, F = S_x * S_y * S_f, of every candidate."""
        return self.closeness * self.s_y()

    def outlier_ratio_of(self, rows: Array) -> Array:
        """Each row's outlier factor over the limit: above 1 is an outlier. This costs no model rows."""
        return self.case.outliers.ratios(rows)

    def outlier_ratio(self, positions: Array) -> Array:
        """`outlier_ratio_of` candidates, each worked out once."""
        pending = positions[np.isnan(self._outlier_ratio[positions])]
        self._outlier_ratio[pending] = self.outlier_ratio_of(self.rows[pending])
        return np.asarray(self._outlier_ratio[positions])

    def plausible(self, positions: Array, most: int | None = None) -> Array:
        """The first `most` of these candidates that are no outliers. It looks at as few as possible."""
        wanted = n_checked = len(positions) if most is None else most
        while True:
            kept = positions[:n_checked][self.outlier_ratio(positions[:n_checked]) <= 1]
            if len(kept) >= wanted or n_checked >= len(positions):
                return np.asarray(kept[:wanted])
            n_checked += max(2 * (wanted - len(kept)), n_checked // 2, 8)

    def best_first(self, mask: Array) -> Array:
        """The positions of the candidates that a mask such as `valid` marks, ordered `by_cost`."""
        return self.by_cost(np.flatnonzero(mask))

    def by_cost(self, positions: Array) -> Array:
        """The positions by rising cost. A tie goes to the smaller change, and then to the earlier one."""
        return np.asarray(positions[np.lexsort((self.size[positions], self.cost[positions]))])

    def confirmed(self, offered: Array, limit: int | None) -> Array:
        """The first offered candidates that are no outliers and that the models confirm, cheapest first.

        A candidate that they refuse is no longer valid, and the next one on offer takes its place.
        """
        while True:
            found = self.by_cost(self.plausible(offered[self.valid[offered]], limit))
            pending = found[~self._is_confirmed[found]]
            if not len(pending) or not (self.oracle.needs_confirming or self._leeway):
                return found
            if self._leeway is not None:
                self.valid[pending] = [self._leeway.failure(row) is None for row in self.rows[pending]]
            self._is_confirmed[pending] = True
            if self.oracle.needs_confirming and len(pending := pending[self.valid[pending]]):
                evaluation = self.oracle.confirm(self.rows[pending])
                self.predictions[pending] = evaluation.predictions
                if self.goal.target.kind in ("probability", "range"):
                    self.output[pending] = evaluation.output
                self.valid[pending] = self._is_confirmed[pending] = evaluation.met

    def _as_meant(self, rows: Array) -> Array:
        """The rows without float noise. A value at one of its column's steps is meant as it is."""
        may_be_noisy = changed(rows, self.x) & (self.domain.values.steps.nearest(rows) != rows)
        meant = np.where(may_be_noisy, self.space.without_noise(rows, self.x), rows)
        # x may lie on a tree's threshold, and a method that reads the tree steps past it by less than noise.
        # Trees that are read tell us so without a call of the model.
        if isinstance(form := self.oracle.form, PlainForm) and len(form.trees.roots):
            doubtful = np.flatnonzero(changed(meant, rows).any(axis=1) & self.domain.permits(rows))
            if len(doubtful):
                works_as_given = self.oracle.ask(rows[doubtful], is_charged=False).met
                works_as_meant = self.oracle.ask(meant[doubtful], is_charged=False).met
                needs_its_digits = doubtful[works_as_given & ~works_as_meant]
                meant[needs_its_digits] = rows[needs_its_digits]
        return meant

    def _adopt(self, row: Array) -> None:
        """Take in an allowed row that the models have confirmed, whatever is left of the budget."""
        if len(new := self.unseen(row[None] + 0.0)):
            self._add(new, self.oracle.ask(new, is_charged=False))
        self.valid[self._positions_of(row[None])] = True  # its form may have rounded it the other way

    def _positions_of(self, rows: Array) -> Array:
        return np.array([self._positions[key] for key in fingerprints(rows).tolist()], np.intp)

    def _add(self, rows: Array, evaluation: Evaluation) -> None:
        start = len(self.rows)
        end = len(self.rows) + len(rows)
        self._positions.update(zip(fingerprints(rows).tolist(), range(start, end), strict=True))
        if end > len(self._buffer):
            self._buffer = np.empty((2 * end, len(self.x)))
            self._buffer[:start] = self.rows
        self._buffer[start:end] = rows
        self.rows = self._buffer[:end]
        offset = self.oracle.must_hold_offset
        if offset != self._must_hold_offset:  # the rows before the first that passed get it too
            self.response = self.response - offset * (self.response <= self.goal.high)
            self._must_hold_offset = offset
        n_changed = changed(rows, self.x).sum(axis=1)
        effort = self.prices.terms(rows).sum(axis=1)
        is_gower = isinstance(self.prices, PaperPrices)
        gower = effort / self.distance.n_features if is_gower else self.distance.between(rows, self.x)
        columns = {
            "n_changed": n_changed,
            "gower": gower,
            "size": gower if self._size_is_gower else self.distance.uncapped(rows, self.x),
            "closeness": self.distance.closeness(gower, n_changed),
            "effort": effort,
            "cost": self.prices.total(effort, n_changed),
            "predictions": evaluation.predictions,
            "output": evaluation.output,
            "response": evaluation.response,
            "valid": evaluation.met & (n_changed <= self.domain.max_changed),
            "asked_at": np.full(len(rows), self.meter.seconds),
            "_outlier_ratio": np.full(len(rows), np.nan if self.case.outliers.is_on else 0),
            "_is_confirmed": np.zeros(len(rows), bool),
        }
        for name, values in columns.items():
            setattr(self, name, np.concatenate([getattr(self, name), values]))
