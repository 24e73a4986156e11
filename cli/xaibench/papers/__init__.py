"""What the report adds for a run whose config says that it is a paper's study."""

from xaibench.papers.baycon.section import baycon_findings
from xaibench.papers.xrf.section import xrf_findings
from xaibench.report.parts import Section
from xaibench.report.results import Results


def paper_sections(results: Results) -> list[Section]:
    """The papers' tables, what holds, and a section for each paper that has runs."""
    papers = [findings for find in (baycon_findings, xrf_findings) if (findings := find(results))]
    if not papers:
        return []
    sentences = [sentence for paper in papers for sentence in paper.sentences]
    tables = [table for paper in papers for table in paper.beside_published]
    return [
        Section("tables", "The papers' tables", [], [*tables]),
        Section("verdicts", "What holds", sentences, [paper.verdicts for paper in papers]),
        *(paper.section for paper in papers),
    ]
