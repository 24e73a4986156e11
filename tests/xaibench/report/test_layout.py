"""How tables are laid out in LaTeX and the terminal, and dots in a figure."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from xaibench.report import latex, output
from xaibench.report.parts import Section, Table
from xaibench.report.style import dots, log_scale, look, whiskers


@pytest.mark.parametrize(
    ("n_rows", "cell", "note", "n_floats"),
    [
        (60, "x", "", 1),
        (61, "x", "", 2),
        (60, "x", "A note.", 2),
        (31, "a cell so long that it takes two lines", "", 2),
    ],
)
def test_a_long_table_goes_on_in_a_further_float_and_loses_no_row(n_rows, cell, note, n_floats):
    cells = pd.DataFrame({"name": [f"row{i}" for i in range(n_rows)], "value": cell})
    text = latex.table(Table("long", "Long", note, cells))
    assert (text.count(r"\begin{table}"), text.count("(continued)")) == (n_floats, n_floats - 1)
    assert text.count(r"\label{") == 1
    assert [text.count(f"\nrow{i} &") for i in range(n_rows)] == [1] * n_rows


def test_a_long_word_in_a_title_and_an_empty_cell_stay_as_they_are():
    text = latex.table(Table("t", "T", "", pd.DataFrame({"a": ["x"], "counterfactuals": [""]})))
    assert "a & counterfactuals" in text
    assert "\nx &  \\\\" in text


@pytest.mark.parametrize(
    ("keys", "printed"),
    [
        (["findings", "baycon"], ["BAYCON: table", "table", "On findings."]),
        (["tables", "verdicts", "how"], ["table", "On tables.", "table", "On verdicts.", "HOW: table"]),
    ],
)
def test_the_terminal_opens_with_verdicts_and_otherwise_ends_with_the_findings(keys, printed, capsys):
    cells = pd.DataFrame({"a rather wide column": ["1"]})
    parts = [Table("shown", "table", "", cells, True), Table("hidden", "hidden table", "", cells)]
    output.show([Section(key, key.upper(), [f"On {key}."], parts) for key in keys])
    lines = [line.strip() for line in capsys.readouterr().out.splitlines()]
    assert [line for line in lines if "table" in line or line.startswith("On ")] == printed


def test_whiskers_end_at_the_limits_of_the_measure():
    lengths = whiskers(pd.Series([0.1, 0.8]), pd.Series([0.3, 0.3]), 0, 1)
    np.testing.assert_allclose(lengths, [[0.1, 0.3], [0.3, 0.2]])


def test_a_dot_lies_in_its_own_band_with_whiskers_from_low_to_high():
    lines = [("p", "top", "a", 5, 4, 8), ("p", "bottom", "a", 5, 4, 8), ("p", "bottom", "b", 2, 1, 6)]
    _, panels = dots(pd.DataFrame(lines, columns=["panel", "band", "series", "value", "low", "high"]))
    (whisker,) = panels["p"].collections[1].get_segments()
    np.testing.assert_allclose(whisker, [[1, 1.2], [6, 1.2]])


@pytest.mark.parametrize(("high", "shown"), [(3, 20), (500, 500)])
def test_a_logarithmic_axis_covers_at_least_a_factor_of_ten(high, shown):
    axes = Figure().subplots()
    axes.set_xlim(2, high)
    log_scale(axes)
    assert axes.get_xlim() == (2, shown)


def test_no_two_of_many_methods_look_alike():
    assert len({tuple(look(position).values()) for position in range(40)}) == 40
