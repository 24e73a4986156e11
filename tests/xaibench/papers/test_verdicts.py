import re
import shutil
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest

from program import bench
from samples import ROOT
from xaibench.data.dataset import Dataset
from xaibench.experiments.counterfactual.trained_model import TrainedModel
from xaibench.papers import paper_sections
from xaibench.papers.baycon.claims import baycon_claims
from xaibench.papers.verdicts import AGAINST, FOR, UNDECIDED, Choice, Claim, Evidence
from xaibench.papers.xrf.claims import xrf_claims
from xaibench.report.results import load_results

PAPER = ROOT / "results/paper"


def evidence(*outcomes, **more):
    return Evidence(dict(zip("abcde", outcomes, strict=False)), **more)


def test_the_committed_reproduction_is_whole_and_the_docs_say_what_it_shows():
    results = load_results([PAPER])
    assert set(results.runs) == {path.stem for path in (ROOT / "configs/paper").glob("*.yaml")}
    assert all(run["jobs"]["done"] == sum(run["jobs"].values()) for run in results.manifests.values())
    docs = " ".join((ROOT / "docs/reference/reproduction.md").read_text().split())
    claims = baycon_claims(results) + xrf_claims(results)
    for claim in claims:
        line = f"| {claim.text} | {claim.place} | {claim.verdict} |"
        assert line in docs
        assert (f"{line} Robust |" in docs) == claim.robustness.startswith("Robust")
    n = Counter(claim.verdict for claim in claims)
    readme = " ".join((ROOT / "README.md").read_text("utf-8").split())
    assert (
        f"Of their {len(claims)} claims, {n['reproduced']} are reproduced, {n['in part']} in part, and "
        f"{n['not reproduced']} are not."
    ) in readme
    assert f"choice changes {sum(bool(claim.flips) for claim in claims)} verdicts" in readme
    on_variants = " ".join(paper_sections(results)[1].paragraphs)
    assert re.search(r"finds a valid row in \d+ of \d+ runs", on_variants)[0] in docs


def test_the_report_opens_with_the_published_tables_and_fits_100_columns():
    shutil.copytree(PAPER / "diabetes", "results/diabetes")
    printed = bench("report").stdout
    assert printed.startswith("Runtimes and counts, beside the published ones")
    assert max(map(len, printed.splitlines())) <= 100
    page = Path("results/report.html").read_text("utf-8")
    assert page.index("beside the published ones") < page.rindex("What holds") < page.rindex("Findings")
    used = set(re.findall(r'class="verdict ([\w-]+)"', page)) - {"not-run"}
    assert {"reproduced", "not-reproduced"} <= used <= set(re.findall(r"\.verdict\.([\w-]+) \{", page))


def test_the_claims_on_time_are_judged_by_the_recorded_runs():
    claims = claims_after("diabetes", "baycon_program", seconds=1e6, cpu_seconds=1e6)
    assert claims["faster than MOC"].verdict == "reproduced"
    assert "only 3" in claims["faster than MOC"].evidence
    assert "about 290 of the 900 s" in claims["MOC times out on house_sales"].evidence


def test_the_programs_scale_by_hand():
    X = pd.DataFrame({"a": range(101), "kind": ["x", "y"] * 50 + ["x"]})
    trained = TrainedModel(Dataset("t", X, X.a, "regression", ["kind"]), [], None, {}, [])
    rows = pd.DataFrame({"a": [91, 0, 182], "kind": ["x", "y", "x"]})
    assert trained.closeness_by_the_program(X[:1], rows).tolist() == [0.5, 0.5, 0]


def claims_after(dataset, method, **values):
    shutil.copytree(PAPER / dataset, dataset)
    runs = pd.read_csv(f"{dataset}/runs.csv")
    runs.loc[runs.method == method, list(values)] = list(values.values())
    runs.to_csv(f"{dataset}/runs.csv", index=False)
    return {claim.short: claim for claim in baycon_claims(load_results([Path()]))}


@pytest.mark.parametrize(
    ("method", "count", "verdict"),
    [
        ("baycon_program", 0, "not reproduced"),
        ("baycon_paper", 0, "reproduced"),
        ("moc_2020", 10**6, "not reproduced"),
        ("moc", 10**6, "reproduced"),
    ],
)
def test_the_authors_program_and_the_papers_moc_alone_give_the_verdict(method, count, verdict):
    claims = claims_after("diabetes", method, n_counterfactuals=count, n_counted_by_paper=count)
    assert claims["more answers"].verdict == verdict


def test_near_misses_count_in_the_verdict_and_valid_rows_in_its_robustness():
    claim = claims_after("bike", "baycon_program", n_counterfactuals=0)["more answers"]
    assert claim.verdict == "reproduced"
    assert claim.robustness.startswith(
        "Not robust: reproduced under the paper's protocol, but not reproduced when only valid"
    )


@pytest.mark.parametrize(
    ("dataset", "count", "verdict"),
    [("diabetes", 1, "reproduced"), ("diabetes", 0, "not reproduced"), ("kc2", 1, "not reproduced")],
)
def test_the_claim_on_brute_force_follows_its_answers(dataset, count, verdict):
    claims = claims_after(dataset, "fat_forensics", n_counterfactuals=count)
    assert claims["brute force only on diabetes"].verdict == verdict


@pytest.mark.parametrize(
    ("outcomes", "about_most", "verdict"),
    [
        ([FOR, FOR, FOR], False, "reproduced"),
        ([FOR, FOR, AGAINST], True, "reproduced"),
        ([FOR, FOR, AGAINST], False, "in part"),
        ([FOR, UNDECIDED], True, "in part"),
        ([FOR, AGAINST, AGAINST], False, "not reproduced"),
        ([UNDECIDED, UNDECIDED], False, "not reproduced"),
        ([], False, "not run"),
    ],
)
def test_verdicts_from_outcomes(outcomes, about_most, verdict):
    assert evidence(*outcomes, about_most=about_most).verdict == verdict


def test_robustness_names_the_choice_that_matters_most_and_leaves_the_verdict_alone():
    others = {
        Choice("", "when nothing changes"): evidence(FOR, FOR, FOR),
        Choice("", "when little changes"): evidence(FOR, FOR, UNDECIDED),
        Choice("", "when much changes"): evidence(FOR, AGAINST, AGAINST),
        Choice("", "when it is not run"): evidence(),
    }
    claim = Claim("", "", "", evidence(FOR, FOR, FOR), others)
    assert claim.verdict == "reproduced"
    assert claim.robustness == (
        "Not robust: 3 for and 0 against, of 3 data sets under the paper's protocol; 1 for and 2 against, "
        "of 3 when much changes, which is “not reproduced”."
    )
    unmoved = Claim("", "", "", evidence(FOR, FOR, FOR), dict(list(others.items())[:1]))
    assert unmoved.robustness.startswith("Robust")


def test_a_lead_in_the_means_that_the_ranks_contradict_is_not_robust():
    shutil.copytree(PAPER / "diabetes", "diabetes")
    tests = pd.read_csv("diabetes/mann_whitney.csv")
    sign = (tests.method_a == "baycon_program") * 2 - 1
    tests.assign(mean_a=0.5 + sign / 10, mean_b=0.5, effect_size=-sign / 2, p=0.001).to_csv(
        "diabetes/mann_whitney.csv", index=False
    )
    closer = next(claim for claim in baycon_claims(load_results([Path()])) if claim.short == "closer answers")
    assert closer.verdict == "reproduced"
    assert "0 for and 2 against, of 2 when the U test's ranks say who leads" in closer.robustness
