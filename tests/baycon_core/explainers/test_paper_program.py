"""`PaperBayCon(variant="program")`, rule by rule."""

import numpy as np
import pandas as pd
import pytest

from baycon_core import Constraints, InputError, PaperBayCon, Target

N_FEATURES = 12
X = pd.DataFrame(np.random.default_rng(0).uniform(0, 100, (400, N_FEATURES)).round(3)).add_prefix("f")
ROW = pd.DataFrame([[20.0] * N_FEATURES], columns=X.columns)


def batches_asked(meets, **options):
    """The rows of each call of the model that samples, and the explanation."""
    batches = []

    def model(rows):
        batches.append(rows.to_numpy())
        return meets(rows).astype(int).to_numpy()

    explainer = PaperBayCon(
        model, X, **{"variant": "program", "plausibility": None, "random_state": 0} | options
    )
    batches.clear()
    explanation = explainer.explain(ROW, Target.label(1))
    return [batch for batch in batches if len(batch) > 1], explanation


def many_are_high(rows):
    return (rows > 60).sum(axis=1) >= 7


def test_it_solves_a_case_that_needs_a_wide_change_where_the_printed_algorithm_does_not():
    def needs_eight(rows):
        return (rows != 20).sum(axis=1).ge(8) & (rows.sum(axis=1) > 600)

    solved = {
        variant: sum(
            batches_asked(needs_eight, variant=variant, random_state=seed, max_iterations=30, n_trees=3)[
                1
            ].status
            == "found"
            for seed in range(4)
        )
        for variant in ("program", "printed")
    }
    assert solved["program"] > solved["printed"]


def test_the_first_rows_change_n_features_with_a_share_of_one_in_n():
    _, explanation = batches_asked(many_are_high, max_iterations=1)
    sizes = np.arange(1, N_FEATURES)
    n_rows = 200 // sizes
    # A row that picks n of d features with replacement changes d (1 - (1 - 1/d)^n) of them on average.
    expected = np.average(N_FEATURES * (1 - (1 - 1 / N_FEATURES) ** sizes), weights=n_rows)
    changes = explanation.candidates.n_changed[1 : int(0.8 * n_rows.sum())]
    assert changes.mean() == pytest.approx(expected, rel=0.15)


def test_values_keep_between_the_percentiles_and_on_their_grid():
    batches, _ = batches_asked(many_are_high, max_iterations=3)
    low, high = np.percentile(X, [5, 95], axis=0)
    step = (high - low) / 100
    rows = np.vstack(batches)
    assert ((rows >= low - step) & (rows <= high + step)).all()
    in_steps = np.where(rows == 20, 0, rows / step)
    assert np.abs(in_steps - in_steps.round()).max() < 0.01
    assert len(np.unique(in_steps[:, 0].round())) > 30


def test_it_keeps_to_the_constraints():
    limits = Constraints(immutable=["f0"], ranges={"f1": (10, 70)}, max_changed=2)
    batches, explanation = batches_asked(
        lambda rows: rows.f1 + rows.f2 > 120, constraints=limits, max_iterations=5
    )
    rows = np.vstack(batches)
    assert explanation.status == "found"
    assert (rows[:, 0] == 20).all()
    assert rows[:, 1].max() <= 70
    assert (rows != 20).sum(axis=1).max() == 2


def test_an_option_of_the_printed_algorithm_is_refused():
    with pytest.raises(InputError, match="fixes width"):
        PaperBayCon(many_are_high, X, variant="program", width=0.3)
