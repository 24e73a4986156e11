"""The figure of an explanation's answers, and the look that all figures share."""

from __future__ import annotations

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from baycon_core._results.change import Panel

RAISED, LOWERED, OTHER = "#0072B2", "#D55E00", "#999999"


def draw_answers(panels: Sequence[Panel]) -> Figure:
    heights = [len(panel.bars) + 2 for panel in panels]
    figure = Figure(figsize=(9, 0.6 + 0.36 * sum(heights)), layout="constrained")
    all_axes = figure.subplots(len(panels), squeeze=False, height_ratios=heights)[:, 0]
    for axes, panel in zip(all_axes, panels, strict=True):
        axes.set_title(panel.title, loc="left", parse_math=False)
        if not panel.bars:
            axes.text(0, 0.5, panel.reason, wrap=True, parse_math=False)
            axes.set_axis_off()
            continue
        places = [i + 0.5 * number for i, (number, _, _) in enumerate(panel.bars)]
        colours = [OTHER if not c.numeric else RAISED if shift > 0 else LOWERED for _, c, shift in panel.bars]
        axes.barh(places, [shift for _, _, shift in panel.bars], color=colours)
        labels = [f"answer {number}: {change}".replace("`", "") for number, change, _ in panel.bars]
        axes.set_yticks(places, labels, parse_math=False)
        axes.invert_yaxis()
        axes.axvline(0, color="black", linewidth=0.8)
        axes.set_xlim(-1.05, 1.05)
        axes.set_xlabel("change as a share of the range (another level counts 1)")
        open_frame(axes)
    return figure


def open_frame(axes: Axes) -> None:
    axes.spines[["top", "right"]].set_visible(False)
