"""How `alpha="auto"` chooses, shown on solvers whose forests' predictions are laid down in advance."""

from types import SimpleNamespace

import numpy as np
import pytest

from xrf_core._solvers.allowance import noise
from xrf_core._solvers.choosing import choose_in_one_ascent, choose_on_held_out_rows
from xrf_core._training import Solution, Training

N_ROWS = 3000
EVEN = np.full(N_ROWS, 1 / N_ROWS)
NUMBERS = np.resize([-1.0, 1.0], N_ROWS)
CLASSES = (np.arange(N_ROWS) % 10 == 0).astype(int)


def training_on(y, metric, weights=None):
    """The one column holds each row's number. The second of two features is preferred."""
    n_classes = 0 if metric == "r2" else 2
    return Training(np.arange(N_ROWS)[:, None], y, weights, n_classes, np.array([0.0, 1]), "cosine", metric)


def losing(loss):
    """Outputs for `NUMBERS` with an R² of 0.96, less this loss."""
    return NUMBERS[None] * (1 - np.sqrt(0.04 + loss))


def missing_every(nth):
    """Probabilities that are right about `CLASSES`, but for every nth row of the rare one."""
    rare = np.where(np.arange(N_ROWS) % (10 * nth) == 0, 0.45, 0.1 + 0.8 * CLASSES)
    return np.array([1 - rare, rare])


class ScriptedAscent:
    """Stands for the gradient solver, its judge and its ascent. XS is 1% more at each check.

    `script` gives, for the number of a check, the outputs on rows that weighed a forest and on other rows.
    An output of NaN is a row on which no tree votes.
    """

    row_weights = EVEN

    def __init__(self, training, unsteered, script):
        self.unsteered, self.script, self.alphas = unsteered, script, []
        self.judge = SimpleNamespace(y=training.y, metric=training.performance, predict=self.predict)
        ordinary = SimpleNamespace(trees=[SimpleNamespace(importances=lambda: np.array([1.0, 0]))] * 2)
        self.grower = SimpleNamespace(grow=lambda grades: ordinary, estimator=lambda tree: "ordinary")

    def judge_of(self, pool):
        return SimpleNamespace(predict=lambda weights: self.with_mass(self.unsteered[None]))

    def start(self, row_weights):
        self.is_weighed = row_weights > 0
        return self

    def step(self, alpha, rate):
        self.alphas.append(alpha)

    def pruned(self):
        return np.full((len(self.is_weighed), 1), len(self.alphas) // 2)

    def predict(self, weights):
        return self.with_mass(np.where(self.is_weighed[:, None], *self.script(weights[0, 0])))

    def with_mass(self, outputs):
        return np.nan_to_num(outputs), 1.0 * np.isfinite(outputs[:, 0])

    def xs(self, weights):
        return weights[0] / 100

    def solution(self, weights):
        return Solution([f"check {weights[0]}"], np.ones(1))


def ascend(script, max_loss=0.02, unsteered=None):
    training = training_on(NUMBERS, "r2")
    solver = ScriptedAscent(training, losing(0) if unsteered is None else unsteered, script)
    return choose_in_one_ascent(solver, training, max_loss)


def ascend_through(losses):
    """One loss a check, on all rows alike. After the last of them, the loss is ruinous."""
    return ascend(lambda check: [losing(losses[check - 1] if check <= len(losses) else 0.3)] * 2)


@pytest.mark.parametrize(
    ("own", "unseen", "estimate"), [(0.005, 0.02, 0.3 * 0.005 + 0.7 * 0.02), (-0.03, -0.02, 0)]
)
def test_the_loss_blends_own_and_unseen_rows_is_no_gain_and_has_a_margin(own, unseen, estimate):
    choice = ascend(lambda check: (losing(own), losing(unseen)))
    assert choice.loss == pytest.approx(estimate + noise(losing(own), losing(0), EVEN))


@pytest.mark.parametrize("silent", ["steered", "unsteered"])
def test_a_row_on_which_either_forest_has_no_vote_does_not_count_in_the_loss(silent):
    outputs = {"steered": losing(0.01), "unsteered": losing(0)}
    outputs[silent][:, :100] = np.nan
    choice = ascend(lambda check: [outputs["steered"]] * 2, unsteered=outputs["unsteered"])
    margin = noise(np.nan_to_num(outputs["steered"]), np.nan_to_num(outputs["unsteered"]), EVEN)
    assert choice.loss == pytest.approx(0.01 + margin)


@pytest.mark.parametrize(
    ("losses", "chosen"),
    [
        pytest.param([0.01] * 25, 25, id="the last within the allowance"),
        pytest.param([0.01] * 25 + [0.04, 0.04, 0.01, 0.04], 25, id="one lucky check"),
        pytest.param([0.01] * 25 + [0.055] * 3 + [0.01] * 2, 30, id="two good checks after a rise"),
        pytest.param([0.2] * 15 + [0.01] * 10, 25, id="a bad start"),
        pytest.param([0.01] * 25 + [0.065] * 3 + [0.01] * 3, 25, id="none after a hopeless one"),
    ],
)
def test_which_check_of_the_ascent_is_chosen(losses, chosen):
    choice = ascend_through(losses)
    assert choice.solution.trees == [f"check {chosen}"]
    assert choice.progress == pytest.approx(chosen / 100)


def test_if_no_check_is_within_the_allowance_the_forest_is_an_ordinary_one():
    choice = ascend_through([0.03] * 25)
    assert (choice.alpha, choice.loss) == (0, 0)
    assert choice.solution.trees == ["ordinary", "ordinary"]
    assert choice.solution.weights.tolist() == [0.5, 0.5]


def test_whatever_the_allowance_the_ascent_keeps_half_the_skill_on_unseen_rows():
    choice = ascend(lambda check: (losing(0), losing(0.45 if check <= 10 else 0.5)), max_loss=1)
    assert choice.solution.trees == ["check 10"]


@pytest.mark.parametrize(
    ("metric", "is_steered", "climbed"), [(None, False, ["f1", "roc_auc"]), ("accuracy", True, None)]
)
def test_the_ascent_guards_the_rare_class_unless_a_measure_is_stated(metric, is_steered, climbed):
    """To miss a twentieth of the rare class costs 0.005 in accuracy, and 0.026 in its F1."""
    training = training_on(CLASSES, metric)
    solver = ScriptedAscent(training, missing_every(N_ROWS), lambda check: [missing_every(20)] * 2)
    assert (choose_in_one_ascent(solver, training, 0.02).alpha > 0) == is_steered
    assert getattr(solver.judge, "climbed", None) == climbed


def tree(outputs, importances):
    """Its unscaled importances are the larger the more it uses the first feature."""
    return SimpleNamespace(
        tree_=SimpleNamespace(
            max_n_classes=len(outputs),
            predict=lambda X: outputs.T[X[:, 0]],
            compute_feature_importances=lambda normalize: (
                np.array(importances) * (1 if normalize else [9, 1])
            ),
        )
    )


def weigh(training, even, steered, max_loss=0.02):
    """Chooses for two trees whose mean is `even`. The second is `steered`, and has all the weight at α = 2.

    It returns the choice, and the row weights that each solver was given.
    """
    trees, given = [tree(2 * even - steered, [1.0, 0]), tree(steered, [0, 1.0])], []

    def solve(alpha):
        share = 0.6 + 0.2 * alpha
        return Solution(trees, np.array([1 - share, share]))

    def solver_of(rows):
        given.append(rows.row_weights())
        return SimpleNamespace(solve=solve)

    return choose_on_held_out_rows(solver_of, training, max_loss), given


def test_the_trial_is_judged_on_the_third_of_the_rows_that_it_lacks_and_the_forest_gets_all():
    weights = np.random.default_rng(0).uniform(1, 5, N_ROWS)
    steered = losing(0) + np.random.default_rng(1).normal(0, 0.1, N_ROWS)
    choice, (trial, final) = weigh(training_on(NUMBERS, "r2", weights), losing(0), steered)
    held = trial == 0
    assert held.sum() == N_ROWS / 3
    np.testing.assert_allclose(trial[~held], weights[~held] / weights[~held].sum())
    np.testing.assert_allclose(final, weights / weights.sum())

    y, shares = NUMBERS[held], weights[held] / weights[held].sum()
    loss = (shares @ (steered[0, held] - y) ** 2 - 0.04) / np.cov(y, aweights=shares, ddof=0)
    margin = noise(steered[:, held], losing(0)[:, held], shares)
    assert choice.loss == pytest.approx(loss + margin, abs=1e-6)
    assert (choice.alpha, choice.progress) == (2, pytest.approx(1))


def test_the_strongest_trial_within_the_allowance_gives_the_weights():
    """At α = 1 the error is 0.2 + 0.6 × 0.06, which loses 0.016. At α = 2 it loses 0.028."""
    choice, _ = weigh(training_on(NUMBERS, "r2"), 0.8 * NUMBERS[None], 0.74 * NUMBERS[None])
    assert choice.alpha == 1
    assert choice.solution.weights == pytest.approx([0.2, 0.8])
    assert choice.progress == pytest.approx((0.8 / 0.68**0.5 - 0.5**0.5) / (1 - 0.5**0.5))


def test_if_no_trial_is_within_the_allowance_the_trees_count_the_same():
    choice, _ = weigh(training_on(NUMBERS, "r2"), losing(0), losing(0.5))
    assert choice.alpha == 0
    assert choice.solution.weights.tolist() == [0.5, 0.5]


@pytest.mark.parametrize(("loss", "alpha"), [(0.45, 2), (0.5, 1)])
def test_whatever_the_allowance_a_trial_keeps_half_the_skill(loss, alpha):
    choice, _ = weigh(training_on(NUMBERS, "r2"), losing(0), losing(loss), max_loss=1)
    assert choice.alpha == alpha


@pytest.mark.parametrize(("metric", "alpha"), [(None, 1), ("accuracy", 2)])
def test_a_trial_guards_the_rare_class_unless_a_measure_is_stated(metric, alpha):
    choice, _ = weigh(training_on(CLASSES, metric), missing_every(N_ROWS), missing_every(20))
    assert choice.alpha == alpha
