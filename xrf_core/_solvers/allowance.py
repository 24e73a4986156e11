"""What steering may cost: the measures that are guarded, and the choice among steered forests."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from xrf_core._common import Array
from xrf_core._preferences import explainability_score
from xrf_core._training import Solution, Training, class_f1, performance, winners

_NOISE = 0.7
"""Scales `noise`. It was set on seven tables, so that none lost much over the allowance on average."""
_SMALL_TABLE = 2000
"""With fewer rows, the estimate hangs on which rows they are, so the noise grows faster."""
SKILL_KEPT = 0.5
"""Whatever the allowance, the forest keeps this share of an unsteered one's lead over guessing."""
_LARGER_BY = 0.03


@dataclass(frozen=True)
class Step:
    """One steered forest."""

    alpha: float
    xs: float
    loss: float
    collapsed: bool


@dataclass(frozen=True)
class Choice:
    solution: Solution
    alpha: float
    loss: float
    progress: float
    """The share of the way from an ordinary forest's XS to the highest that any importances have."""
    summary: str


def guarded_scores(outputs: Array, y: Array, weights: Array, metric: str | None) -> Array:
    """One forest's scores, from its outputs × rows. With no metric: accuracy, ROC AUC and F1.

    F1 is the rarer class's if there are two, and else the mean over the classes.
    """
    weights = weights / max(weights.sum(), 1e-300)
    if metric is not None:
        return performance(outputs[None], y, weights, metric)
    scores = [performance(outputs[None], y, weights, one)[0] for one in ("accuracy", "roc_auc")]
    by_class = class_f1(winners(outputs[None]), y, weights)[:, 0]
    sizes = np.unique(y, return_counts=True)[1]
    return np.array([*scores, by_class[sizes.argmin()] if len(sizes) == 2 else by_class.mean()])


def noise(steered: Array, unsteered: Array, row_weights: Array) -> float:
    """What is added to an estimated loss: more for few rows, and for a forest that predicts very differently.

    Both forests' outputs are outputs × rows.
    """
    weights = row_weights / row_weights.sum()
    variance = ((unsteered - (unsteered @ weights)[:, None]) ** 2 @ weights).sum()
    difference = ((steered - unsteered) ** 2 @ weights).sum() / max(variance, 1e-12)
    n_rows = 1 / (weights @ weights)
    return float(_NOISE * difference / np.sqrt(n_rows) * np.sqrt(max(_SMALL_TABLE / n_rows, 1)))


def most_steered(steps: Sequence[Step], unsteered_xs: float, max_loss: float) -> Step:
    """Its α is 0 if no steering will do."""
    allowed = [step for step in steps if step.loss <= max_loss and not step.collapsed]
    return max([Step(0, unsteered_xs, 0, False), *allowed], key=lambda step: step.xs)


def described(
    solution: Solution, steps: Sequence[Step], unsteered_xs: float, max_loss: float, training: Training
) -> Choice:
    """The solution is that of the `most_steered` step."""
    wishes = training.preferences
    ideal = np.maximum(wishes, 0) if wishes.max() > 0 else 1.0 * (wishes == wishes.max())
    way = max(explainability_score(wishes, ideal, training.similarity) - unsteered_xs, 1e-9)
    larger = max_loss + _LARGER_BY
    chosen, further = (most_steered(steps, unsteered_xs, allowance) for allowance in (max_loss, larger))
    progress, possible = (min((step.xs - unsteered_xs) / way, 1) for step in (chosen, further))
    summary = f"Within max_loss={max_loss:g} the forest gets {progress:.0%} of the way to your preferences"
    if round(possible, 2) > round(progress, 2):
        summary += f", and with {larger:g} it would get {possible:.0%}"
    elif progress < 1:
        summary += f", and {larger:g} would get it no further"
    return Choice(solution, float(f"{chosen.alpha:.2g}"), float(chosen.loss), progress, f"{summary}.")
