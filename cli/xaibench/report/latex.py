"""Tables as LaTeX that fits an `article` page and needs only booktabs, and a document that holds them all.

A table that is too wide is split by columns, with its key columns repeated, and the parts stand one above
the other. One that is too long goes on in further floats under the same number.
"""

import math
import re
import textwrap
from collections.abc import Iterator, Sequence

import pandas as pd

from xaibench.io.formatting import column_groups
from xaibench.report.parts import Plot, Section, Table

_ESCAPES = str.maketrans(
    {
        **{sign: f"\\{sign}" for sign in "&%$#_{}"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': "''",
        "[": "{[}",
        "α": r"$\alpha$",
        "²": r"$^2$",
        "−": "$-$",
        "·": r"$\cdot$",
        "×": r"$\times$",
        "±": r"$\pm$",
        "–": "--",
        "\n": " ",
    }
)
_OPENING_QUOTE = re.compile(r"(?<![^\s(])'(?=\S)")
"""A quote opens a quotation at the start of a text, or after a space or bracket. LaTeX writes it as `."""
# In characters and lines, for \scriptsize in an article of 10 pt.
_LINE_WIDTH, _COLUMN_GAP = 86, 1.5
_WIDEST_COLUMN, _NARROWEST_TITLE = 24, 8
"""A longer cell wraps. A title wraps to its column's width."""
_LINES_A_PAGE, _CAPTION_LINE_CHARACTERS = 60, 50
_LINES_OF_A_HEAD = 6
"""The column titles and rules of a further part, with the gap above them."""


def escaped(text: object) -> str:
    return _OPENING_QUOTE.sub("`", str(text)).translate(_ESCAPES)


def table(part: Table) -> str:
    widths = [_width(str(title), column) for title, column in part.cells.astype(str).items()]
    n_lines = _LINES_A_PAGE - math.ceil(len(part.note) / _CAPTION_LINE_CHARACTERS)
    pages: list[list[str]] = []
    lines_left = 0
    for columns in column_groups(widths, part.n_key_columns, _LINE_WIDTH, _COLUMN_GAP):
        cells = part.cells.iloc[:, columns].map(lambda cell: _wrapped(cell, _WIDEST_COLUMN))
        cells.columns = [_stacked(_wrapped(part.cells.columns[i], widths[i])) for i in columns]
        for rows, height in _row_groups(cells, n_lines):
            if not pages or height > lines_left:
                pages.append([])
                lines_left = n_lines
            style = rows.map(_stacked).style.hide(axis="index")
            pages[-1].append(style.to_latex(column_format=f"@{{}}{'l' * len(columns)}@{{}}", hrules=True))
            lines_left -= height + _LINES_OF_A_HEAD
    continued = rf"\addtocounter{{table}}{{-1}}\caption[]{{{escaped(part.title)} (continued).}}"
    captions = [_caption(part, "tab"), *[continued] * (len(pages) - 1)]
    return "".join(map(_float, captions, pages))


def document(sections: Sequence[Section]) -> str:
    lines = [r"\documentclass{article}", r"\usepackage{booktabs,graphicx}", r"\begin{document}"]
    for section in sections:
        lines += [
            rf"\section{{{escaped(section.title)}}}",
            *(escaped(text) + "\n" for text in section.paragraphs),
        ]
        for part in section.parts:
            if isinstance(part, Table):
                lines.append(rf"\input{{{part.key}.tex}}")
            else:
                size = r"width=\linewidth,height=0.8\textheight,keepaspectratio"
                lines += [r"\begin{figure}[!htbp]\centering", rf"\includegraphics[{size}]{{{part.key}.pdf}}"]
                lines += [_caption(part, "fig"), r"\end{figure}"]
            if isinstance(part, Table) and len(part.cells) > _LINES_A_PAGE:
                lines.append(r"\clearpage")  # LaTeX holds back only so many floats
        lines.append(r"\clearpage")
    return "\n".join([*lines[:3], r"\sloppy", *lines[3:], r"\end{document}", ""])


def _width(title: str, cells: pd.Series) -> int:
    """A column has room for its longest cell, and for the longest word of its title."""
    needed = max(_NARROWEST_TITLE, *map(len, cells), *map(len, title.split()))
    return min(needed, _WIDEST_COLUMN)


def _caption(part: Table | Plot, kind: str) -> str:
    title = escaped(part.title)
    return rf"\caption[{{{title}}}]{{\sloppy {title}. {escaped(part.note)}}}\label{{{kind}:{part.key}}}"


def _float(caption: str, tabulars: list[str]) -> str:
    tabular = "\\par\\medskip\n".join(tabulars)
    settings = r"\centering\scriptsize\setlength{\tabcolsep}{3pt}"
    return "\n".join(
        [r"\begin{table}[!htbp]", caption, r"\smallskip" + settings, tabular, r"\end{table}", ""]
    )


def _wrapped(text: object, width: int) -> list[str]:
    return textwrap.wrap(str(text), width) or [""]


def _stacked(lines: list[str]) -> str:
    """A cell of several lines is a small table of its own."""
    if len(lines) == 1:
        return escaped(lines[0])
    return r"\begin{tabular}[t]{@{}l@{}}" + r"\\{}".join(map(escaped, lines)) + r"\end{tabular}"


def _row_groups(cells: pd.DataFrame, n_lines: int) -> Iterator[tuple[pd.DataFrame, int]]:
    """Stretches of rows that each fit into so many lines, with the lines that they take."""
    start = used = 0
    for position, height in enumerate(cells.map(len).max(axis=1)):
        if used and used + height > n_lines:
            yield cells[start:position], used
            start, used = position, 0
        used += height
    yield cells[start:], used
