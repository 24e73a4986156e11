"""The tuned BayCon: probe, then let a surrogate propose and a refinement shrink, in turns."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from baycon_core._common import Array
from baycon_core._search import Search
from baycon_core.explainers._base import Explainer
from baycon_core.explainers._tuned.board import Board
from baycon_core.explainers._tuned.moves import Moves, training_quantiles
from baycon_core.explainers._tuned.proposals import Proposer
from baycon_core.explainers._tuned.refinement import Refiner
from baycon_core.explainers._tuned.stock import nearest_examples, variations
from baycon_core.explainers._tuned.surrogate import Surrogate

_MOST_ROUNDS = 40
_AMPLE_ROWS = 2500  # below this budget, batches shrink so that there are still enough rounds


class BayCon(Explainer):
    """The default explainer: a surrogate-guided Bayesian search, not bound to the paper's choices.

    S_x and S_f are known without the model, so the surrogate learns only the model's response, and
    candidates are chosen by the chance of being valid times the gain in S_x * S_f. For the method as
    published, use `PaperBayCon`.

    >>> from baycon_core import Target
    >>> data = np.array([[0, 0], [5, 9], [10, 3]])
    >>> explainer = BayCon(lambda rows: rows[:, 0] >= 7, data, plausibility=None, random_state=0)
    >>> explainer.explain([2, 4], Target.other_class()).describe()
    'raise `0` from 2 to 7'
    """

    default_plausibility = "lof"

    @dataclass(frozen=True)
    class Options(Explainer.Options):
        max_results: int | None = 120
        n_distinct: int = 1
        """Searches to run; each leaves alone one feature of every earlier search's best answer."""
        patience: int = 2
        """Rounds without progress before a search with several changes stops."""
        surrogate: bool = True
        probes: bool = True
        refinement: bool = True
        """These three switch a part off, for ablations."""

    @cached_property
    def _quantiles(self) -> Array:
        return training_quantiles(self._problem.sample)

    def search(self, search: Search, rng: np.random.Generator) -> None:
        effort = float(np.clip(search.meter.rows_left / _AMPLE_ROWS, 0.1, 1))
        surrogate = Surrogate(search, Moves(search.domain, self._quantiles))
        if self.options.probes:
            surrogate.probe(rng)
        avoided: list[int] = []
        for _ in range(self.options.n_distinct):
            board = Board(search, avoided)
            self._hunt(board, surrogate, effort, rng)
            if board.best is None:
                break
            avoided.append(board.main_feature(board.best))
            if len(avoided) == len(search.domain.free):
                break
        wanted = self.options.max_results or BayCon.Options.max_results
        variations(Board(search, []), wanted or 0, rng)

    def _hunt(self, board: Board, surrogate: Surrogate, effort: float, rng: np.random.Generator) -> None:
        proposer = Proposer(board, surrogate, effort, rng, guided=self.options.surrogate)
        refiner = Refiner(board, effort, rng)
        stale, examples_tried = 0, False
        for round_number in range(_MOST_ROUNDS):
            if self.options.refinement:
                refiner.refine()
            board.update()
            stale = 0 if board.progressed() else stale + 1
            lost = board.best is None and (stale or round_number >= 3)
            if not examples_tried and (lost or (board.steering and round_number >= 1)):
                nearest_examples(board, effort)
                examples_tried, stale = True, 0
                continue
            if stale >= (1 if board.best_size == 1 else self.options.patience + (board.best is None)):
                return
            proposer.propose()

    def select(self, search: Search) -> Array:
        """The best of each set of changed features comes first, so that the cap keeps the variety."""
        ranked = search.best_first(search.valid)
        leaders = Board(search, []).leaders(ranked, (self.options.max_results or len(ranked)) // 4 + 1)
        return np.concatenate([leaders, ranked[~np.isin(ranked, leaders)]])
