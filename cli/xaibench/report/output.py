"""A report's forms: the terminal, one HTML file, and exported tables and figures."""

from __future__ import annotations

import base64
import re
from collections.abc import Iterable
from pathlib import Path

import jinja2

from xaibench.files import write_atomically
from xaibench.report.parts import Plot, Section, Table
from xaibench.report.style import render
from xaibench.terminal import say, show_table

_LATEX = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "α": r"$\alpha$",
    "²": r"$^2$",
    "−": "$-$",
    "–": "--",
    "\n": " ",
}
_LONG_CELL = 45


def show(sections: list[Section]) -> None:
    """Details first, so that the findings are what stays on the screen."""
    for section in [*sections[1:], sections[0]]:
        for part in section.parts:
            if isinstance(part, Table) and part.in_terminal:
                show_table(
                    part.cells, part.title if section is sections[0] else f"{section.title}, {part.title}"
                )
    for paragraph in sections[0].paragraphs:
        say(paragraph)


def write(sections: list[Section], html: Path, export: Path | None) -> None:
    parts = [part for section in sections for part in section.parts]
    formats = ["png", "pdf"] if export else ["png"]
    images = {part.key: render(part, formats) for part in parts if isinstance(part, Plot)}
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    encoded = {key: base64.b64encode(own["png"]).decode() for key, own in images.items()}
    html.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(
        html,
        environment.get_template("report.html.j2").render(sections=sections, images=encoded, long=_LONG_CELL),
    )
    if export is None:
        return
    export.mkdir(parents=True, exist_ok=True)
    for key, own in images.items():
        for suffix, content in own.items():
            write_atomically(export / f"{key}.{suffix}", content)
    for table in (part for part in parts if isinstance(part, Table)):
        write_atomically(export / f"{table.key}.md", markdown(table))
        write_atomically(export / f"{table.key}.tex", latex(table))


def markdown(table: Table) -> str:
    def escaped(text: str) -> str:
        return re.sub(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text).replace("\n", " ")

    rows = [map(escaped, table.cells.columns), ["---"] * table.cells.shape[1]]
    rows += [map(escaped, row) for row in table.cells.itertuples(index=False)]
    return "\n".join(
        [
            f"**{escaped(table.title)}**\n",
            *(f"| {' | '.join(row)} |" for row in rows),
            "",
            escaped(table.note),
            "",
        ]
    )


def latex(table: Table) -> str:
    """A `table` that needs the booktabs package."""

    def line(cells: Iterable[object]) -> str:
        return " & ".join(str(cell).translate(str.maketrans(_LATEX)) for cell in cells)

    columns = "".join("p{6cm}" if own.str.len().max() > _LONG_CELL else "l" for _, own in table.cells.items())
    rows = [line(row) + r" \\" for row in table.cells.itertuples(index=False)]
    head = [r"\begin{table}", r"\centering\small", rf"\caption{{{line([f'{table.title}. {table.note}'])}}}"]
    head += [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", line(table.cells.columns) + r" \\", r"\midrule"]
    return "\n".join([*head, *rows, r"\bottomrule", r"\end{tabular}", r"\end{table}", ""])
