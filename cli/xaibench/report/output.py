"""A report's forms: the terminal, one HTML file, and exported tables and figures."""

import base64
import re
from pathlib import Path

import jinja2

from xaibench.errors import BadInput
from xaibench.io.files import write_atomically
from xaibench.io.terminal import say_wrapped, show_table
from xaibench.report import latex, own_files
from xaibench.report.parts import Plot, Section, Table
from xaibench.report.style import render

_LONG_CELL = 45


def show(sections: list[Section]) -> None:
    """A paper's tables and verdicts come first. Other findings come last, so that they stay on the screen."""
    has_verdicts = any(section.key == "verdicts" for section in sections)
    opening = [section.key for section in sections[: 2 if has_verdicts else 1]]
    for section in sections if has_verdicts else reversed(sections):
        for part in section.parts:
            if isinstance(part, Table) and part.in_terminal:
                title = part.title if section.key in opening else f"{section.title}: {part.title}"
                show_table(part.cells, title, part.n_key_columns)
        for paragraph in section.paragraphs if section.key in opening else ():
            say_wrapped(paragraph)


def show_only(sections: list[Section], words: str) -> None:
    """The tables whose titles hold these words, each with the note that explains it."""
    tables = [part for section in sections for part in section.parts if isinstance(part, Table)]
    chosen = [table for table in tables if words.casefold() in table.title.casefold()]
    if not chosen:
        titles = "; ".join(dict.fromkeys(table.title for table in tables))
        raise BadInput(f"No table has {words!r} in its title. There are: {titles}.")
    for table in chosen:
        show_table(table.cells, table.title, table.n_key_columns)
        say_wrapped(table.note)


def write(sections: list[Section], html: Path, export: Path | None, title: str = "xaibench report") -> None:
    parts = [part for section in sections for part in section.parts]
    formats = ["png", "pdf"] if export else ["png"]
    images = {part.key: render(part, formats) for part in parts if isinstance(part, Plot)}
    html.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(html, page(sections, title, {key: drawn["png"] for key, drawn in images.items()}))
    if export is None:
        return
    files = {f"{key}.{suffix}": content for key, drawn in images.items() for suffix, content in drawn.items()}
    for table in (part for part in parts if isinstance(part, Table)):
        files[f"{table.key}.md"] = markdown(table).encode()
        files[f"{table.key}.tex"] = latex.table(table).encode()
    own_files.export(export, files | {"report.tex": latex.document(sections).encode()})


def page(sections: list[Section], title: str, images: dict[str, bytes]) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    encoded = {key: base64.b64encode(image).decode() for key, image in images.items()}
    template = environment.get_template("report.html.j2")
    return template.render(title=title, sections=sections, images=encoded, long=_LONG_CELL)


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
