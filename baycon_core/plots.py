"""Figures of explanations. Each function returns a matplotlib `Figure` and shows nothing."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from baycon_core._common import Array, InputError
from baycon_core._features.rows import changed
from baycon_core._results.drawing import LOWERED, OTHER, RAISED, draw_answers, open_frame
from baycon_core._results.explanation import Explanation
from baycon_core._search.case import Case
from baycon_core._search.oracle import Oracle
from baycon_core.explainers._base import Explainer

__all__ = ["plot_change_frequency", "plot_changes", "plot_decision_surface"]

_SURFACE_VALUES, _ZOOM_MARGIN = 160, 0.6
_VERB_COLOURS = {"raise": RAISED, "lower": LOWERED, "change": OTHER, "set": "#009E73", "take": "#CC79A7"}


def plot_changes(
    explanations: Explanation | Sequence[Explanation],
    n: int = 5,
    titles: Sequence[str] | None = None,
    regions: Sequence[Mapping[int, Any]] | None = None,
) -> Figure:
    """The best `n` different answers of each explanation, in their own units against the training data.

    `regions` has, for each explanation, some answers' regions by their position.
    """
    explanations = [explanations] if isinstance(explanations, Explanation) else explanations
    titled = zip(
        explanations, titles or [""] * len(explanations), regions or [{}] * len(explanations), strict=True
    )
    return draw_answers([explanation._panel(n, title, own) for explanation, title, own in titled])


def plot_change_frequency(explanations: Sequence[Explanation], n: int = 15) -> Figure:
    """Over many rows, how often the best answer changes each of `n` features, and in which direction."""
    solved = [explanation for explanation in explanations if explanation.status == "found"]
    if not solved:
        raise InputError("None of the explanations has a counterfactual.")
    changes = pd.DataFrame(
        (str(change.feature), "take" if change.moves is not None else str(change).split()[0])
        for explanation in solved
        for change in explanation.changes()
    )
    shares = pd.crosstab(changes[0], changes[1]) / len(solved)
    shares = shares.loc[shares.sum(axis=1).sort_values(kind="stable").index[-n:]]
    figure = Figure(figsize=(7, 1.4 + 0.32 * len(shares)), layout="constrained")
    axes = figure.subplots()
    left = np.zeros(len(shares))
    for verb, colour in _VERB_COLOURS.items():
        if verb in shares:
            axes.barh(range(len(shares)), shares[verb], left=left, color=colour, label=verb)
            left += shares[verb].to_numpy()
    axes.set_yticks(range(len(shares)), shares.index, parse_math=False)
    axes.set_xlabel(f"share of the {len(solved)} best answers")
    figure.legend(frameon=False, loc="outside upper right", ncols=len(_VERB_COLOURS))
    open_frame(axes)
    return figure


def plot_decision_surface(explainer: Explainer, explanation: Explanation, features: Sequence[Any]) -> Figure:
    """The model over two features, around the row and its answers. All others keep the row's values."""
    case = Case.of(explainer._setup, explanation.row, explanation.target)
    pair = [case.space.index(key) for key in features]
    if len(set(pair)) != 2 or len(pair) != 2:
        raise InputError(f"A decision surface needs two different features; got {list(features)}.")
    answers = explanation._coded()
    answers = answers[~changed(np.delete(answers, pair, axis=1), np.delete(case.x, pair)).any(axis=1)]
    ticks = [_surface_values(case, i, answers[:, i]) for i in pair]
    rows = np.tile(case.x, (len(ticks[0]) * len(ticks[1]), 1))
    rows[:, pair] = np.stack(np.meshgrid(*ticks), axis=-1).reshape(-1, 2)
    output, met = (values.reshape(len(ticks[1]), -1) for values in Oracle(case).survey(rows))

    figure = Figure(figsize=(7.5, 5.2), layout="constrained")
    axes = figure.subplots()
    surface = axes.pcolormesh(ticks[0], ticks[1], output, cmap="cividis", shading="nearest")
    figure.colorbar(
        surface, label="prediction" if explanation.target.kind == "range" else "score of the target"
    )
    if met.any() and not met.all():
        _outline(axes, surface.get_coordinates(), met)
    axes.plot(*answers[:, pair].T, "o", ms=4, color="white", mec="black", label="counterfactuals")
    axes.plot(*case.x[pair], "*", ms=15, color=LOWERED, mec="black", label="explained row")
    for axis, i, values in zip((axes.xaxis, axes.yaxis), pair, ticks, strict=True):
        feature = case.space.features[i]
        axis.set_label_text(str(feature.name), parse_math=False)
        if case.space.categorical[i]:
            axis.set_ticks(values, [str(feature.show(value)) for value in values], parse_math=False)
    axes.set_title(f"The white line bounds {explanation.target}", loc="left", parse_math=False)
    figure.legend(frameon=False, loc="outside lower center", ncols=2)
    return figure


def _surface_values(case: Case, i: int, answers: Array) -> Array:
    """The answers' own values are among them, so that each answer lies in a cell that was evaluated."""
    domain, marked = case.domain, np.append(answers, case.x[i])
    marked = marked[~np.isnan(marked)]
    values = domain.axes(_SURFACE_VALUES).get(i, np.empty(0))
    if len(values) and i not in domain.choices and len(marked) and (zoom := _ZOOM_MARGIN * np.ptp(marked)):
        spaced = np.linspace(marked.min() - zoom, marked.max() + zoom, _SURFACE_VALUES)
        values = domain.snap(domain.moved(np.full(len(spaced), i), spaced))[:, i]
    if len(values := np.union1d(values, marked)) < 2:
        raise InputError(f"{case.space.names[i]!r} cannot change, so it has no surface.")
    return np.asarray(values)


def _outline(axes: Axes, corners: Any, met: Array) -> None:
    """The cell edges between rows that meet the target and rows that do not."""
    down, across = np.nonzero(met[:, 1:] != met[:, :-1])
    upright = np.stack([corners[down, across + 1], corners[down + 1, across + 1]], axis=1)
    down, across = np.nonzero(met[1:] != met[:-1])
    level = np.stack([corners[down + 1, across], corners[down + 1, across + 1]], axis=1)
    axes.add_collection(LineCollection(list(np.concatenate([upright, level])), colors="white"))
