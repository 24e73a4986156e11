"""What the report adds for a run whose config says that it is a paper's study."""

from __future__ import annotations

from xaibench.papers.baycon.section import baycon_section
from xaibench.papers.xrf.section import xrf_section
from xaibench.report.parts import Section
from xaibench.report.results import Results


def paper_sections(results: Results) -> tuple[list[Section], list[str]]:
    """A section for each paper that has runs, and a sentence on its verdicts."""
    made = [both for make in (baycon_section, xrf_section) if (both := make(results))]
    return [section for section, _ in made], [tally for _, tally in made]
