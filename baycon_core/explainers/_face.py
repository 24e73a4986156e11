"""FACE: the shortest path through the data."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import dijkstra
from scipy.special import logsumexp
from sklearn.metrics.pairwise import euclidean_distances

from baycon_core._common import Array, InputError
from baycon_core._constraints.domain import Domain
from baycon_core._features.rows import changed
from baycon_core._results.explanation import Explanation
from baycon_core._search.search import Search
from baycon_core.explainers._base import Explainer
from baycon_core.explainers._nearest import ask_in_turn
from baycon_core.explainers._options import Amount, Count

_SHORTEST_EDGE = 1e-12
"""A sparse graph takes an edge of length 0 for none."""


class FACE(Explainer):
    """Poyiadzi et al., *FACE: Feasible and Actionable Counterfactual Explanations* (AIES 2020).

    Training rows are joined to their neighbours. An edge weighs its length times −log of the density at its
    middle, so the lightest path keeps to where the data are. The answer is the first row along the lightest
    paths that meets the target. For the paper's threshold on confidence, give a probability as the target.

    Departures: edges go to the k nearest rows, where the paper's density variant takes all within a radius.
    The paper drops the edges that break a constraint, which leaves none once a number is immutable. Here the
    path's last row is rounded into the constraints, as in `NearestExample`.

    Parameters
    ----------
    model, X_train, categorical, constraints, ordered, cost, must_hold, leeway, reason_codes, random_state
        As for `Explainer`.
    plausibility, max_results, max_near_misses
        As for `Explainer`. The first two default to no filter and 1.
    n_neighbours, max_nodes
        The edges of each row (20), and the most training rows in the graph (2,000), which the seed draws.
    least_density
        The paper's threshold on an answer's density, as the share of training rows that fall below it (0).
    """

    @dataclass(frozen=True)
    class Options(Explainer.Options):
        max_results: Count | None = 1
        n_neighbours: Count = 20
        max_nodes: Count = 2000
        least_density: Amount = 0.0

    def _prepare(self) -> None:
        if self.options.least_density >= 1:
            raise InputError(f"least_density must be a share below 1; got {self.options.least_density!r}.")
        drawn = np.random.default_rng(self.random_state).permutation(len(self.training_rows))
        self._nodes = self.training_rows[np.sort(drawn[: self.options.max_nodes])]
        self._points = self._embedded(self._nodes)
        self._n_neighbours = min(self.options.n_neighbours + 1, len(self._nodes))  # its own nearest is itself
        squares = euclidean_distances(self._points, squared=True)
        to_last_neighbour = np.sort(squares, axis=1)[:, self._n_neighbours - 1]
        self._variance = max(float(np.median(to_last_neighbour)), _SHORTEST_EDGE)
        """That of the density's Gaussian kernel."""
        self._graph = sparse.vstack([self._edges(from_node) for from_node in squares])
        densities = self._log_densities(squares)
        self._is_dense = densities >= np.quantile(densities, self.options.least_density)

    def search(self, search: Search, rng: np.random.Generator) -> None:
        ends, _ = self._lightest_paths(search.x)
        rows = search.domain.nearest(self._nodes[ends])
        ask_in_turn(search, rows[search.domain.within_cap(rows)], self.options.max_results)

    def select(self, search: Search) -> Array:
        return np.flatnonzero(search.valid)

    def path(self, explanation: Explanation, position: int = 0) -> pd.DataFrame:
        """The training rows that lead from a neighbour of the explained row to one of its counterfactuals.

        The last is the row that was rounded to give the counterfactual.
        """
        space, x = self._setup.space.read_row(explanation.row)
        ends, comes_from = self._lightest_paths(x)
        rounded = Domain(self._setup.constraints, space, x).nearest(self._nodes[ends])
        differs = changed(rounded, explanation._coded()[position]) & ~space.derived
        path = [ends[differs.sum(axis=1).argmin()]]
        while comes_from[path[0]] < len(self._nodes):
            path.insert(0, comes_from[path[0]])
        return self._setup.space.decode(self._nodes[path])

    def _embedded(self, rows: Array) -> Array:
        """Another level is as far as a number's whole range."""
        return np.asarray(self.embedding.points(rows) * np.where(self.embedding.is_level, np.sqrt(0.5), 1))

    def _log_densities(self, squares: Array) -> Array:
        """The log-density of points, from their squared distances to all nodes. It is never above 0."""
        return np.asarray(logsumexp(-squares / (2 * self._variance), axis=1) - np.log(len(self._nodes)))

    def _edges(self, squares: Array) -> sparse.csr_array:
        """One line of the graph, from a point's squared distances to the nodes. The last node is x."""
        neighbours = np.argsort(squares, kind="stable")[: self._n_neighbours]
        # Apollonius's theorem gives the distances from each edge's middle.
        from_neighbours = euclidean_distances(self._points[neighbours], self._points, squared=True)
        from_middles = (squares + from_neighbours) / 2 - squares[neighbours, None] / 4
        weights = np.maximum(
            -self._log_densities(from_middles) * np.sqrt(squares[neighbours]), _SHORTEST_EDGE
        )
        return sparse.csr_array((weights, neighbours, [0, len(neighbours)]), (1, len(self._nodes) + 1))

    def _lightest_paths(self, x: Array) -> tuple[Array, Array]:
        """The dense nodes that x reaches, the nearest first; and for each node the one before it."""
        squares = euclidean_distances(self._embedded(x[None]), self._points, squared=True)[0]
        graph = sparse.csr_matrix(sparse.vstack([self._graph, self._edges(squares)]))
        lengths, comes_from = dijkstra(
            graph, directed=False, indices=len(self._nodes), return_predecessors=True
        )
        ends = np.flatnonzero(np.isfinite(lengths[:-1]) & self._is_dense)
        return ends[np.argsort(lengths[ends], kind="stable")], comes_from
