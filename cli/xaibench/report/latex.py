"""Tables as LaTeX that fits an `article` page and needs only booktabs, and a document that holds them all.

In a table that is too wide, the data set and the model become headings; if that is not enough, it is split by
columns, with its key columns repeated, and the parts stand one above the other. One that is too long goes
on in further floats under the same number.
"""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Sequence

import pandas as pd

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
# In points, for \scriptsize in an article of 10 pt. Column widths are shares of the line, so wider pages
# fit too.
_LINE_WIDTH, _COLUMN_GAP = 345, 6
_CHARACTER_WIDTHS = {" .,:;'()ijlftr|!-": 2.9, "mwMW%@": 7.4, "ABCDEFGHKNOPQRSTUVXYZ<>=+−&#": 6.2}
_USUAL_WIDTH = 4.2
_WIDEST_TITLE_WORD, _WIDEST_WORD, _WIDEST_COLUMN = 35, 70, 95
"""A longer word may break, and a longer cell wraps."""
_LINES_A_PAGE, _CAPTION_LINE_CHARACTERS = 60, 50
_LINES_OF_A_HEAD = 6
"""The column titles and rules of a further part, with the gap above them."""
_HEADINGS = ["data set", "model"]


def escaped(text: object) -> str:
    return _OPENING_QUOTE.sub("`", str(text)).translate(_ESCAPES)


def table(part: Table) -> str:
    cells, n_keys, headings = part.cells, part.n_key_columns, None
    if (
        len(_column_groups(cells, n_keys)) > 1
        and (lifted := cells.columns[: n_keys - 1].intersection(_HEADINGS)).size
    ):
        headings = cells[lifted].agg(", ".join, axis=1)
        cells = cells.drop(columns=lifted)
        n_keys = n_keys - lifted.size
    n_lines = _LINES_A_PAGE - math.ceil(len(part.note) / _CAPTION_LINE_CHARACTERS)
    pages: list[list[str]] = []
    lines_left = 0.0
    for columns in _column_groups(cells, n_keys):
        widths = _fitted_widths(cells.iloc[:, columns])
        for rows, height in _row_groups(cells.iloc[:, columns], headings, widths, n_lines):
            if not pages or height > lines_left:
                pages.append([])
                lines_left = n_lines
            pages[-1].append(_tabular(rows, headings, widths))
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


def _caption(part: Table | Plot, kind: str) -> str:
    title = escaped(part.title)
    return rf"\caption[{{{title}}}]{{\sloppy {title}. {escaped(part.note)}}}\label{{{kind}:{part.key}}}"


def _float(caption: str, tabulars: list[str]) -> str:
    tabular = "\n\\par\\medskip\n".join(tabulars)
    settings = rf"\centering\scriptsize\setlength{{\tabcolsep}}{{{_COLUMN_GAP / 2:g}pt}}"
    return "\n".join(
        [r"\begin{table}[!htbp]", caption, r"\smallskip" + settings, tabular, r"\end{table}", ""]
    )


def _tabular(cells: pd.DataFrame, headings: pd.Series | None, widths: list[float]) -> str:
    def line(row: Sequence[object], widest: float) -> str:
        return (
            " & ".join(rf"\raggedright {_breakable(str(cell), widest)}" for cell in row) + r" \tabularnewline"
        )

    columns = "".join(rf"p{{{math.floor(1000 * width / _LINE_WIDTH) / 1000}\linewidth}}" for width in widths)
    lines = [
        rf"\begin{{tabular}}{{@{{}}{columns}@{{}}}}",
        r"\toprule",
        line(list(cells.columns), _WIDEST_TITLE_WORD),
        r"\midrule",
    ]
    last = None
    for index, *row in cells.itertuples():
        if headings is not None and headings[index] != last:
            last = headings[index]
            lines.append(
                rf"\addlinespace[2pt]\multicolumn{{{len(widths)}}}{{@{{}}l}}{{\itshape {escaped(last)}}}\\"
            )
        lines.append(line(row, _WIDEST_WORD))
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}"])


def _breakable(text: str, widest: float) -> str:
    words = (r"\allowbreak{}".join(map(escaped, _pieces(word, widest))) for word in text.split())
    return " ".join(words)


def _pieces(word: str, widest: float) -> list[str]:
    """The parts between which a line may break."""
    if _width(word) <= widest:
        return [word]
    parts = re.findall(r"[^_/:=,]*[_/:=,]|[^_/:=,]+", word)
    return [piece for part in parts for piece in ([part] if _width(part) <= _WIDEST_WORD else part)]


def _width(text: str) -> float:
    return sum(
        next((width for signs, width in _CHARACTER_WIDTHS.items() if sign in signs), _USUAL_WIDTH)
        for sign in text
    )


def _wishes(cells: pd.DataFrame) -> list[tuple[float, float]]:
    """For each column, the width below which it is hard to read, and the width at which nothing wraps."""
    wishes = []
    for name, column in cells.items():
        texts = column.astype(str).unique()
        words = [(word, _WIDEST_WORD) for text in texts for word in text.split()]
        words += [(word, _WIDEST_TITLE_WORD) for word in name.split()]
        longest_piece = max((_width(piece) for word in words for piece in _pieces(*word)), default=0)
        longest_cell = max(map(_width, texts))
        least = max(longest_piece, min(longest_cell, _WIDEST_COLUMN))
        wishes.append((least, max(least, longest_cell, _width(name))))
    return wishes


def _room(n_columns: int) -> float:
    return _LINE_WIDTH - _COLUMN_GAP * (n_columns - 1)


def _column_groups(cells: pd.DataFrame, n_keys: int) -> list[list[int]]:
    least = [wish[0] for wish in _wishes(cells)]
    keys = list(range(n_keys))
    groups = [list(keys)]
    for column in range(len(keys), len(least)):
        wider = [*groups[-1], column]
        if len(groups[-1]) > len(keys) and sum(least[i] for i in wider) > _room(len(wider)):
            groups.append(list(keys))
        groups[-1].append(column)
    return groups


def _fitted_widths(cells: pd.DataFrame) -> list[float]:
    """Each column's least width, and a share of what is left by how much more it could use."""
    wishes = _wishes(cells)
    room = _room(cells.shape[1])
    needed, useful = (sum(widths) for widths in zip(*wishes, strict=True))
    if needed >= room:
        return [least * room / needed for least, _ in wishes]
    share = min((room - needed) / max(useful - needed, 1e-9), 1)
    return [least + share * (unwrapped - least) for least, unwrapped in wishes]


def _row_groups(
    cells: pd.DataFrame, headings: pd.Series | None, widths: list[float], n_lines: int
) -> Iterator[tuple[pd.DataFrame, float]]:
    """Stretches of rows that each fit into so many lines, with the lines that they take."""
    start, used = 0, 0.0
    for position, row in enumerate(cells.astype(str).itertuples(index=False)):
        # A wrapped cell loses the end of each line.
        spans = [_width(cell) / width for cell, width in zip(row, widths, strict=True)]
        height: float = max(1 if span <= 1 + 1e-9 else math.ceil(1.2 * span) for span in spans)
        if headings is not None and headings.iloc[position] != headings.iloc[position - 1]:
            height += 1.3
        if used and used + height > n_lines:
            yield cells.iloc[start:position], used
            start, used = position, 0
        used += height
    yield cells.iloc[start:], used
