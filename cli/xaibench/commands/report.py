"""`bench report`."""

from pathlib import Path

import click

from xaibench.commands.help_page import GroupedCommand, Heading
from xaibench.io.terminal import say


@click.command(cls=GroupedCommand, short_help="Show the tables of finished runs.")
@click.argument("folders", metavar="[DIR]...", nargs=-1, type=click.Path(path_type=Path))
@Heading.OUTPUT.flag(
    "--html",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Where to write the page.  [default: report.html in the first DIR]",
)
@Heading.OUTPUT.flag(
    "--export",
    type=click.Path(file_okay=False, path_type=Path),
    help="Also write tables (Markdown, LaTeX), figures (PDF, PNG) and a report.tex to this folder.",
)
@Heading.OUTPUT.flag(
    "--table",
    metavar="WORDS",
    help="Print only the tables with these words in their title, and explain their columns.",
)
def report(folders: tuple[Path, ...], html: Path | None, export: Path | None, table: str | None) -> None:
    """Show the tables of all runs under DIR (by default, results), and write one report.html.

    \b
    Examples:
      bench report results --export tables
      bench report results --table leaderboard
    """
    from xaibench.papers import paper_sections
    from xaibench.report import output, own_files
    from xaibench.report.document import build_report
    from xaibench.report.results import load_results

    folders = folders or (Path("results"),)
    results = load_results(folders)
    sections = build_report(results, paper_sections(results))
    if html is None:
        html = folders[0] / "report.html"
        own_files.check_page(html, "--html")
    output.write(sections, html, export)
    if table is None:
        output.show(sections)
    else:
        output.show_only(sections, table)
    say(f"Wrote {html}" + (f", and tables and figures to {export}" if export else ""))
