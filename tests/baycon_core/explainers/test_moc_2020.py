"""The operators of MOC's benchmark of 2020, against the chances that its program has."""

import numpy as np
import pandas as pd
import pytest

from baycon_core import MOC, Constraints, Target
from baycon_core._search.case import Case
from baycon_core._search.search import Search
from baycon_core.explainers._moc.benchmark_2020 import mutated, recombined, survivors, tournament_winners
from baycon_core.explainers._moc.genomes import Genomes

N = 20_000
X = pd.DataFrame({"a": np.arange(101), "b": np.arange(101), "two": list("xy") * 50 + ["x"]})


@pytest.fixture
def domain():
    moc = MOC(lambda rows: rows.a * 1.0, X, constraints=Constraints(infer=False, keep_precision=False))
    return Search(Case.of(moc._setup, X.iloc[50], Target.at_least(90))).domain


def test_a_mutated_number_lands_on_a_bound_and_two_levels_flip(domain):
    genomes = Genomes(np.tile([40.0, 40, 1], (N, 1)), np.zeros((N, 3), bool))
    children = mutated(genomes, np.array([29.0, 29, 0]), domain, np.random.default_rng(0))
    # A bit is redrawn as "keep" with the chance (0 + 1) / (3 + 2).
    assert children.keep.mean() == pytest.approx(0.794 * 0.634 / 5, abs=0.005)
    stepped = children.values[~children.keep[:, 0], 0]
    stepped = stepped[stepped != 40]
    assert np.isin(stepped, [0, 100]).mean() == pytest.approx(0.986, abs=0.005)
    assert (stepped % 1).any()
    is_mutant = children.keep[:, 0] & ~children.keep[:, 2]
    assert (children.values[is_mutant, 2] == 0).mean() == pytest.approx(0.557, abs=0.04)


def test_levels_and_mask_bits_are_swapped(domain):
    values = np.repeat([[50.0, 10, 0], [20, 90, 1]], N, axis=0)
    keep = np.repeat([[True, False, False], [False, False, False]], N, axis=0)
    children = recombined(Genomes(values, keep), domain, np.random.default_rng(0))
    assert children.values[:N, 2].mean() == pytest.approx(0.57 * 0.849, abs=0.01)
    assert children.keep[N:, 0].mean() == pytest.approx(0.57 * 0.878, abs=0.01)
    assert (children.values[children.keep[:, 0], 0] == 50).all()


def test_a_miss_wins_tournaments_but_does_not_survive():
    values = np.array(
        [[0.4, 0, 0, 0], [0, 0.1, 1, 0.1], [0, 0.2, 2, 0.2], [0, 0.1, 1, 0.1], [0.1, 0.3, 3, 0.3]]
    )
    rng = np.random.default_rng(0)
    assert (tournament_winners(values[[0, 2]], 999, rng) == 0).mean() == pytest.approx(0.5, abs=0.06)
    assert set(tournament_winners(values[1:3], 99, rng)) == {0}
    kept = [set(survivors(values, values, np.zeros(4, bool), size, rng)) for size in range(1, 5)]
    assert kept == [{1}, {1, 2}, {1, 2, 4}, {0, 1, 2, 4}]
