"""The figure of an explanation's answers, and the look that all figures share."""

import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from baycon_core._common import Array
from baycon_core._results.change import Change, value_words
from baycon_core._results.panel import Panel

RAISED, LOWERED, OTHER = "#0072B2", "#D55E00", "#999999"
_DATA, _REGION = "#d5d9de", "#009E73"
_MAX_LEVELS, _MAX_CHANGES, _BINS = 8, 6, 40
_INCHES = {"title": 0.4, "answer": 0.3, "change": 0.85, "reason": 0.3}
_LINE_CHARACTERS, _INCHES_A_FURTHER_LINE = 110, 0.17


def draw_answers(panels: Sequence[Panel]) -> Figure:
    """One strip a change: the training data's distribution in grey, and an arrow from old to new."""
    strips: list[tuple[str, Any, Panel]] = []
    for panel in panels:
        strips.append(("title", panel.title, panel))
        if not panel.answers:
            strips.append(("reason", panel.reason.replace("`", ""), panel))
        for number, answer in enumerate(panel.answers, 1):
            hidden = len(answer.changes) - _MAX_CHANGES
            head = f"{number}. Gives {answer.outcome}; cost {answer.cost:.3g}"
            if hidden > 0:
                head += f" ({hidden} more changes are not drawn)"
            strips += [
                ("answer", head, panel),
                *(
                    ("change", (one, answer.region.get(one.feature)), panel)
                    for one in answer.changes[:_MAX_CHANGES]
                ),
            ]
    heights = [_height(kind, content) for kind, content, _ in strips]
    figure = Figure(figsize=(9, sum(heights) + 0.35), layout="constrained")
    cells = figure.subfigures(len(strips), squeeze=False, height_ratios=heights)[:, 0]
    for cell, (kind, content, panel) in zip(cells, strips, strict=True):
        if kind != "change":
            style = {"title": {"size": 12, "weight": "bold"}, "answer": {"size": 10.5, "color": RAISED}}.get(
                kind, {}
            )
            cell.text(
                0.01, 0.4, textwrap.fill(content, _LINE_CHARACTERS), va="center", parse_math=False, **style
            )
            continue
        change, works = content
        words, axes = cell.subplots(1, 2, width_ratios=[1, 2])
        words.text(
            0.08, 0.5, textwrap.fill(str(change).replace("`", ""), 36), va="center", parse_math=False
        ).set_in_layout(False)
        words.set_axis_off()
        distribution = panel.distributions.get(change.feature, {})
        if isinstance(distribution, dict):
            _draw_levels(axes, change, distribution, works or [])
        else:
            _draw_number(axes, change, distribution)
            if works:
                shown = axes.get_xlim()
                axes.axvspan(*works, facecolor=_REGION, edgecolor=_REGION, alpha=0.3)
                axes.set_xlim(shown)
        axes.set_yticks([])
        axes.tick_params(labelsize=8)
        axes.spines[["top", "right", "left"]].set_visible(False)
    legend = "Grey: the training data. Open dot: the row. Filled dot: the answer."
    if any(answer.region for panel in panels for answer in panel.answers):
        legend += " Green: values that work, in any combination."
    figure.supxlabel(legend, size=8, color="#555555")
    return figure


def _height(kind: str, content: Any) -> float:
    n_lines = 1 if kind == "change" else len(textwrap.wrap(content, _LINE_CHARACTERS))
    return _INCHES[kind] + _INCHES_A_FURTHER_LINE * (n_lines - 1)


def _draw_number(axes: Axes, change: Change, values: Array) -> None:
    starts_at_a_number = change.numeric and change.old is not None
    ends = [change.new, change.old] if starts_at_a_number else [change.new]
    # The thin tails are cut, as they would squeeze the change into a sliver.
    span = [*ends, *(np.quantile(values, [0.02, 0.98]) if len(values) else ())]
    low, high = min(span), max(span)
    whole = high - low <= _BINS and not (values % 1).any()
    if whole:  # each whole number gets a bin of its own
        edges = np.arange(low - 0.5, high + 1)
    else:
        end = high if low < high else high + 1
        edges = np.linspace(low, end, _BINS + 1)
    counts = np.histogram(values, edges)[0]
    axes.stairs(counts / max(counts.max(), 1), edges, fill=True, color=_DATA)
    _arrow(
        axes, ends[-1] if len(ends) > 1 else None, change.new, LOWERED if change.new < ends[-1] else RAISED
    )


def _draw_levels(axes: Axes, change: Change, shares: dict[Any, float], works: list[Any]) -> None:
    common = sorted(shares, key=lambda level: (level not in (change.old, change.new), -shares[level]))[
        :_MAX_LEVELS
    ]
    levels = list(dict.fromkeys([*(level for level in shares if level in common), change.old, change.new]))
    heights = np.array([shares.get(level, 0) for level in levels])
    axes.bar(range(len(levels)), heights / max(heights.max(), 1e-9), color=_DATA)
    for place in (place for place, level in enumerate(levels) if level in works):
        axes.axvspan(place - 0.5, place + 0.5, color=_REGION, alpha=0.3, linewidth=0)
    width = 72 // len(levels)
    labels = ["missing" if level is None else value_words(level).strip("'") for level in levels]
    axes.set_xticks(
        range(len(levels)),
        [text if len(text) <= width else text[: width - 1] + "…" for text in labels],
        parse_math=False,
    )
    _arrow(axes, levels.index(change.old), levels.index(change.new), RAISED)


def _arrow(axes: Axes, old: float | None, new: float, colour: str) -> None:
    if old is not None:
        axes.annotate(
            "",
            (new, 0.5),
            (old, 0.5),
            arrowprops={"arrowstyle": "-|>", "color": colour, "shrinkA": 3, "shrinkB": 3},
        )
        axes.plot(old, 0.5, "o", color="white", mec=colour)
    axes.plot(new, 0.5, "o", color=colour)
    axes.set_ylim(0, 1.05)


def open_frame(axes: Axes) -> None:
    axes.spines[["top", "right"]].set_visible(False)
