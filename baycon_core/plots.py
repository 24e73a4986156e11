"""Figures of explanations. Each function returns a matplotlib `Figure` and shows nothing."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from baycon_core._common import Array
from baycon_core._explanation import Change, Explanation
from baycon_core._search import Search
from baycon_core.explainers import Explainer

_RAISED, _LOWERED, _OTHER = "#0072B2", "#D55E00", "#999999"
_SURFACE_VALUES = 60


def plot_changes(
    explanations: Explanation | Sequence[Explanation], n: int = 5, titles: Sequence[str] | None = None
) -> Figure:
    """The best `n` different answers of each explanation, as shares of each feature's range."""
    explanations = [explanations] if isinstance(explanations, Explanation) else explanations
    bars = [_bars(explanation, n) for explanation in explanations]
    heights = [len(own) + 2 for own in bars]
    figure = Figure(figsize=(9, 0.6 + 0.36 * sum(heights)), layout="constrained")
    panels = figure.subplots(len(bars), squeeze=False, height_ratios=heights)[:, 0]
    for axes, explanation, own, title in zip(
        panels, explanations, bars, titles or [""] * len(bars), strict=True
    ):
        axes.set_title(f"{title and title + ': '}to get {explanation.target}", loc="left", parse_math=False)
        if not own:
            axes.text(0, 0.5, explanation.reason, wrap=True, parse_math=False)
            axes.set_axis_off()
            continue
        places = [i + 0.5 * number for i, (number, _, _) in enumerate(own)]
        colours = [_OTHER if not c.numeric else _RAISED if shift > 0 else _LOWERED for _, c, shift in own]
        axes.barh(places, [shift for _, _, shift in own], color=colours)
        labels = [f"answer {number}: {change}".replace("`", "") for number, change, _ in own]
        axes.set_yticks(places, labels, parse_math=False)
        axes.invert_yaxis()
        axes.axvline(0, color="black", linewidth=0.8)
        axes.set_xlim(-1.05, 1.05)
        axes.set_xlabel("change as a share of the range (another level counts 1)")
        _open_frame(axes)
    return figure


def plot_change_frequency(explanations: Sequence[Explanation], n: int = 15) -> Figure:
    """Over many rows, how often the best answer changes each feature, and in which direction."""
    solved = [explanation for explanation in explanations if explanation.status == "found"]
    if not solved:
        raise ValueError("None of the explanations has a counterfactual.")
    changes = pd.DataFrame(
        (str(change.feature), str(change).split()[0])
        for explanation in solved
        for change in explanation.changes()
    )
    shares = pd.crosstab(changes[0], changes[1]) / len(solved)
    shares = shares.loc[shares.sum(axis=1).sort_values(kind="stable").index[-n:]]
    figure = Figure(figsize=(7, 1.4 + 0.32 * len(shares)), layout="constrained")
    axes, left = figure.subplots(), np.zeros(len(shares))
    for verb, colour in {"raise": _RAISED, "lower": _LOWERED, "change": _OTHER, "set": "#009E73"}.items():
        if verb in shares:
            axes.barh(range(len(shares)), shares[verb], left=left, color=colour, label=verb)
            left += shares[verb].to_numpy()
    axes.set_yticks(range(len(shares)), shares.index, parse_math=False)
    axes.set_xlabel(f"share of the {len(solved)} best answers")
    figure.legend(frameon=False, loc="outside upper right", ncols=4)
    _open_frame(axes)
    return figure


def plot_decision_surface(explainer: Explainer, explanation: Explanation, features: Sequence[Any]) -> Figure:
    """The model over two features, with all others held at the explained row's values."""
    search = Search(explainer._problem, explanation.row, explanation.target, None, None)
    pair = [search.space.index(key) for key in features]
    if len(set(pair)) != 2 or len(pair) != 2:
        raise ValueError(f"A decision surface needs two different features; got {list(features)}.")
    ticks = [_surface_values(search, i) for i in pair]
    rows = np.tile(search.x, (len(ticks[0]) * len(ticks[1]), 1))
    rows[:, pair] = np.stack(np.meshgrid(*ticks), axis=-1).reshape(-1, 2)
    asked = search.ask(rows).reshape(len(ticks[1]), -1)

    figure = Figure(figsize=(7.5, 5.2), layout="constrained")
    axes = figure.subplots()
    output = np.where(asked >= 0, search.output[asked], np.nan)
    surface = axes.pcolormesh(ticks[0], ticks[1], output, cmap="cividis", shading="nearest")
    figure.colorbar(
        surface, label="prediction" if explanation.target.kind == "range" else "score of the target"
    )
    met = (asked >= 0) & search.valid[asked]
    if met.any() and not met.all():
        axes.contour(ticks[0], ticks[1], met, [0.5], colors="white")
    answers = search.space.encode(explanation.counterfactuals)
    in_plane = ~(explanation.shifts.to_numpy() != 0)[:, np.setdiff1d(range(len(search.x)), pair)].any(axis=1)
    axes.plot(*answers[in_plane][:, pair].T, "o", ms=4, color="white", mec="black", label="counterfactuals")
    axes.plot(*search.x[pair], "*", ms=15, color=_LOWERED, mec="black", label="explained row")
    for axis, i, values in zip((axes.xaxis, axes.yaxis), pair, ticks, strict=True):
        feature = search.space.features[i]
        axis.set_label_text(str(feature.name), parse_math=False)
        if search.space.categorical[i]:
            axis.set_ticks(values, [str(feature.show(value)) for value in values], parse_math=False)
    axes.set_title(f"The white line bounds {explanation.target}", loc="left", parse_math=False)
    figure.legend(frameon=False, loc="outside lower center", ncols=2)
    return figure


def _surface_values(search: Search, i: int) -> Array:
    values = np.union1d(search.domain.axes(_SURFACE_VALUES).get(i, []), search.x[[i]])
    values = values[~np.isnan(values)]
    if len(values) < 2:
        raise ValueError(f"{search.space.names[i]!r} cannot change, so it has no surface.")
    return np.asarray(values)


def _bars(explanation: Explanation, n: int) -> list[tuple[int, Change, float]]:
    return [
        (number, change, explanation.shifts[change.feature].iloc[position])
        for number, position in enumerate(explanation.diverse(n, minimal=True).index, 1)
        for change in explanation.changes(position)
    ]


def _open_frame(axes: Axes) -> None:
    axes.spines[["top", "right"]].set_visible(False)
