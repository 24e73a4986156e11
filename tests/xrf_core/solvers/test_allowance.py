"""The measures that `alpha="auto"` guards, and the sentence on how far a forest got."""

import numpy as np
import pytest
from sklearn.metrics import accuracy_score, f1_score, roc_auc_score

from xrf_core._solvers.allowance import Step, described, guarded_scores, noise
from xrf_core._solvers.out_of_bag import OutOfBag
from xrf_core._training import Training


def votes_on(shares):
    """Classes in these shares, probabilities that know something of them, and uneven row weights."""
    rng = np.random.default_rng(0)
    y = rng.choice(len(shares), 90, p=shares)
    probabilities = 0.8 * rng.dirichlet(np.ones(len(shares)), 90) + 0.2 * np.eye(len(shares))[y]
    return y, probabilities, rng.uniform(1, 3, 90)


@pytest.mark.parametrize(
    ("shares", "guarded_classes"), [([0.2, 0.8], [0]), ([0.8, 0.2], [1]), ([0.6, 0.1, 0.3], [0, 1, 2])]
)
def test_f1_is_that_of_the_rarer_of_two_classes_and_else_the_mean(shares, guarded_classes):
    y, probabilities, weights = votes_on(shares)
    called = probabilities.argmax(axis=1)
    areas = [roc_auc_score(y == one, probabilities[:, one], sample_weight=weights) for one in np.unique(y)]
    expected = [
        accuracy_score(y, called, sample_weight=weights),
        np.mean(areas),
        f1_score(y, called, labels=guarded_classes, average="macro", sample_weight=weights),
    ]
    assert guarded_scores(probabilities.T, y, weights, None) == pytest.approx(expected)


def test_a_stated_measure_is_guarded_alone():
    y, probabilities, weights = votes_on([0.8, 0.2])
    expected = f1_score(y, probabilities.argmax(axis=1), average="macro", sample_weight=weights)
    assert guarded_scores(probabilities.T, y, weights, "f1").tolist() == [pytest.approx(expected)]


def test_rows_without_weight_give_scores_that_are_numbers():
    y, probabilities, _ = votes_on([0.8, 0.2])
    assert np.isfinite(guarded_scores(probabilities.T, y, np.zeros(90), None)).all()


def test_the_margin_counts_only_rows_with_weight_and_every_output():
    unsteered = np.array([[4.0, 6, 4, 6, 90], [0, 4, 0, 4, 90]])
    steered = unsteered + np.array([[1, 1, 1, 1, 50], [2, 2, 2, 2, 50]])
    # The squared differences and the variances both sum to 5, over four rows that count.
    assert noise(steered, unsteered, np.array([3, 3, 3, 3, 0])) == pytest.approx(0.7 / 2 * (2000 / 4) ** 0.5)


def test_equal_constant_forests_have_no_margin():
    assert noise(np.ones((1, 4)), np.ones((1, 4)), np.ones(4)) == 0


def choice_among(steps, preferences=(1, 0), unsteered_xs=0.0, similarity="cosine"):
    """Each step is an α, an XS and a loss. The allowance is 0.02."""
    training = Training(None, None, None, 0, np.array(preferences, float), similarity, "r2")
    return described(None, [Step(*step, False) for step in steps], unsteered_xs, 0.02, training)


@pytest.mark.parametrize(
    ("preferences", "similarity", "highest_xs"),
    [
        ([1, -1], "cosine", 0.5**0.5),
        ([3, 4, 0], "cosine", 1),
        ([0, -1], "cosine", 0),
        ([0, -1], "unit_cosine", 0.5),
        ([-3, -4], "cosine", -0.6),
    ],
)
def test_progress_is_a_share_of_the_way_to_the_highest_xs(preferences, similarity, highest_xs):
    choice = choice_among([(1, highest_xs - 0.3, 0)], preferences, highest_xs - 0.4, similarity)
    assert choice.progress == pytest.approx(0.25)


def test_a_forest_with_no_way_to_go_has_a_progress_that_is_a_number():
    assert 0 <= choice_among([(1, 1.0, 0)], unsteered_xs=1.0).progress <= 1


@pytest.mark.parametrize(
    ("steps", "share", "ending"),
    [
        ([(1, 0.4, 0.02), (2, 0.7, 0.049), (3, 0.9, 0.051)], "40%", ", and with 0.05 it would get 70%."),
        ([(1, 0.4, 0.02), (2, 0.41, 0.04)], "40%", ", and with 0.05 it would get 41%."),
        ([(1, 0.4, 0.02), (2, 0.402, 0.04)], "40%", ", and 0.05 would get it no further."),
        ([(1, 0.4, 0.06)], "0%", ", and 0.05 would get it no further."),
        ([(1, 1.1, 0.01), (2, 1.2, 0.04)], "100%", "."),
    ],
)
def test_the_summary_says_what_a_larger_allowance_would_bring(steps, share, ending):
    expected = f"Within max_loss=0.02 the forest gets {share} of the way to your preferences{ending}"
    assert choice_among(steps).summary == expected


def test_the_choice_has_the_loss_and_the_rounded_alpha_of_the_step_within_the_allowance():
    choice = choice_among([(0.01234, 0.4, 0.015), (2, 0.7, 0.04)])
    assert (choice.alpha, choice.loss, choice.progress) == (0.012, 0.015, pytest.approx(0.4))


def test_climbing_two_measures_follows_the_mean_of_their_gradients():
    rng = np.random.default_rng(0)
    votes, y = rng.dirichlet([3, 3], (5, 30)).transpose(0, 2, 1), rng.integers(2, size=30)

    def gradient(metric, climbed):
        judge = OutOfBag(votes, np.ones((5, 30)), y, metric)
        judge.climbed = climbed or judge.climbed
        return judge.gradient(judge.predict(np.full((1, 5), 0.2)), np.full((1, 30), 1 / 30))

    expected = (gradient("f1", None) + gradient("roc_auc", None)) / 2
    np.testing.assert_allclose(gradient("accuracy", ["f1", "roc_auc"]), expected, atol=1e-5)
