"""results/leaderboard, as a clone has it, against the page that quotes it."""

import shutil

from samples import ROOT
from xaibench.report.counterfactuals.leaderboard import leaderboards
from xaibench.report.results import load_results


def test_the_page_quotes_the_committed_run(tmp_path):
    left_out = shutil.ignore_patterns("jobs", "export", "candidates.csv", "counterfactuals.csv")
    results = load_results([shutil.copytree(ROOT / "results/leaderboard", tmp_path / "run", ignore=left_out)])
    assert results.table("candidates").empty
    *tables, _ = leaderboards(results)
    page = (ROOT / "docs/reference/leaderboard.md").read_text("utf-8")
    for method in tables[-1].cells.method:
        cells = []
        for table in tables:
            line = table.cells[table.cells.method == method]
            means = line[["solved %", "cost / optimum"]].map(lambda cell: cell.split()[0])
            cells.append(f"{means.iloc[0, 1]} ({means.iloc[0, 0]}%)" if len(line) else "–")
        assert f"| `{method}` | {' | '.join(cells)} |" in page
