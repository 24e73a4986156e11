import json
import re
import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest

from program import bench, refused, write_config
from samples import ROOT, loans
from xaibench.report import latex
from xaibench.report.counterfactuals.figures import candidates
from xaibench.report.parts import Table
from xaibench.report.results import load_results

PAPER = ROOT / "results/paper"


@pytest.fixture(scope="module")
def smoke(tmp_path_factory):
    folder = tmp_path_factory.mktemp("smoke")
    bench("run", "smoke", "--out", folder)
    return folder


def test_smoke_touches_every_method_on_both_tasks(smoke):
    for name in ("smoke", "smoke_regression"):
        runs = pd.read_csv(smoke / name / "runs.csv")
        assert set(runs.query("status == 'found'").method) == {
            "baycon",
            "baycon_paper",
            "moc",
            "exhaustive",
            "random",
        }
        assert runs.n_rejected.sum() == 0
        assert set(pd.read_csv(smoke / name / "xrf_runs.csv").solver) == {
            "plain",
            "dropped",
            "genetic",
            "gradient",
        }
        manifest = json.loads((smoke / name / "manifest.json").read_text())
        assert {"format_version", "config", "datasets", "versions", "machine"} <= manifest.keys()


def test_every_column_is_documented(smoke):
    documented = set(
        re.findall(r"\w+", " ".join(re.findall("`(.+?)`", (ROOT / "docs/reference/results.md").read_text())))
    )
    for path in [*smoke.glob("*/*.csv"), *PAPER.glob("iris/*.csv")]:
        names = {re.sub("_(mean|sd)$", "", name) for name in pd.read_csv(path, nrows=0)}
        assert names <= documented, path.name


def test_the_page_is_self_contained_and_shows_the_tables(smoke):
    output = bench("report", smoke, "--html", "page.html").stdout
    page = Path("page.html").read_text()
    assert not re.search(r'(src|href)="(?!data:|#)|<script|@import', page)
    for key in ("counterfactual_overview", "baycon_figure1", "xrf_figure1", "xrf_figure2"):
        assert f'id="{key}-figure"' in page
    last = pd.read_csv(smoke / "smoke/xs_accuracy.csv").iloc[-1]
    assert f"{last.xs_mean:.3f} ({last.xs_sd:.3f})" in page
    assert f"{last.xs_mean:.3f} ({last.xs_sd:.3f})" in output


def test_users_text_stays_text_everywhere():
    odd = r"=<i>[red]$\x$|&"
    loans(80).rename(columns={"age": odd}).to_csv("t.csv", index=False)
    section = {"methods": [{"name": "baycon", "label": odd}], "instances": {"rows": [0]}}
    xrf = {"preferences": {odd: -1}, "forest": {"n_estimators": 3}}
    bench(
        "run",
        write_config(
            "c.yaml", dataset={"path": "t.csv", "target": "housing"}, counterfactuals=section, xrf=xrf
        ),
    )
    assert pd.read_csv("results/c/runs.csv").method[0] == f"'{odd}"
    assert f" {odd} " in bench("report", "--export", "out").stdout
    assert "<i>" not in Path("results/report.html").read_text()
    assert r"=\<i\>\[red\]\$\\x\$\|\&" in Path("out/scores.md").read_text()
    assert r"\$\textbackslash{}x\$\textbar{}\&" in Path("out/scores.tex").read_text()
    assert Path("out/xrf_figure2.pdf").read_bytes().startswith(b"%PDF")


def test_targets_that_are_met_already_are_named():
    section = {"instances": {"rows": [0]}, "targets": [{"label": "Iris-setosa"}]}
    bench("run", write_config("c.yaml", dataset="iris", counterfactuals=section), "--jobs", 1)
    assert "1 (1 already met)" in bench("report").stdout


def test_nothing_to_report_and_a_damaged_table(smoke):
    assert "bench run smoke" in refused("report")
    shutil.copytree(smoke, "results")
    Path("results/smoke/scores.csv").write_text("dataset\niris\n")
    assert "scores.csv is missing or damaged" in refused("report")


def test_a_cut_table_is_refused_and_a_copied_folder_counts_once(smoke):
    for name in ("first", "second"):
        shutil.copytree(smoke / "smoke", f"results/{name}")
    assert "holds the same jobs" in bench("report").stdout
    assert len(load_results([Path("results")]).table("runs")) == len(pd.read_csv("results/first/runs.csv"))
    runs = Path("results/first/runs.csv")
    runs.write_text("".join(runs.read_text().splitlines(keepends=True)[:-1]))
    assert "runs.csv has" in refused("report", "results/first")


def test_latex_opens_a_quotation_and_leaves_an_apostrophe():
    assert latex.escaped("'Solved' is a method's share ('x')") == "`Solved' is a method's share (`x')"


def test_latex_wraps_a_title_between_its_words():
    cells = pd.DataFrame({"method": ["ours"], "plausible %": ["9"]})
    assert r"plausible\\{}\%" in latex.table(Table("short", "Short", "", cells))


@pytest.mark.long
def test_the_latex_export_is_labelled_and_fits_the_page(smoke):
    bench("report", smoke, "--html", "page.html", "--export", "out")
    table = Path("out/scores.tex").read_text()
    assert r"\label{" in table
    assert not re.search(r"caption\{Table \d", table)
    if shutil.which("pdflatex"):
        command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "report.tex"]
        assert b"Overfull" not in subprocess.check_output(command, cwd="out")


@pytest.mark.parametrize(("n_rows", "n_floats"), [(20, 1), (40, 2)])
def test_the_parts_of_a_wide_table_share_a_float_where_the_page_holds_them(n_rows, n_floats):
    cells = pd.DataFrame("1.34 (1.11–1.63)", range(n_rows), [f"column {i}" for i in range(8)])
    text = latex.table(Table("wide", "Wide", "", cells))
    assert (text.count(r"\toprule"), text.count(r"\begin{table}")) == (2, n_floats)
    assert text.count("1.34") == n_rows * 9  # the key column stands in both parts


def test_one_kind_of_table_is_printed_with_its_note(smoke):
    printed = bench("report", smoke, "--table", "paired TESTS").stdout
    assert "Wilcoxon's signed-rank test" in printed and "Runtimes" not in printed
    assert "Paired tests" in refused("report", smoke, "--table", "no such words")


def test_the_figure_of_one_search_leaves_the_other_seeds_out():
    table = pd.DataFrame({"seed": [0, 0, 1], "row": 7, "gower": [0.1, 0.2, 0.3], "output": 0.5, "score": 0.5})
    table = table.assign(run="r", model="m", method="a", target="t", valid=True, n_changed=1)
    (plot,) = candidates(table)
    points = [point for dots in plot.draw().axes[0].collections for point in dots.get_offsets().tolist()]
    assert points == [[0.5, 0.1], [0.5, 0.2]]
