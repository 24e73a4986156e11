"""The BayCon paper's tables and claims, on copies of the committed runs."""

from dataclasses import replace
from functools import cache
from types import SimpleNamespace

import pytest

from samples import ROOT
from xaibench.papers.baycon import tables
from xaibench.papers.baycon.claims import baycon_claims
from xaibench.papers.baycon.published import published
from xaibench.papers.baycon.times import time_claims
from xaibench.papers.studies import cautions, study_runs
from xaibench.papers.verdicts import AGAINST, FOR, UNDECIDED, Choice, Claim, Evidence
from xaibench.report.results import Results, load_results


@cache
def committed(*names):
    return load_results([ROOT / "results/paper" / name for name in names])


def with_leads(results, leads, p=0.001):
    """BayCon leads by so much in each score, under every way of counting."""
    tests = results.table("mann_whitney")
    sign = (tests.method_a == "baycon_program") * 2 - 1
    tests = tests.assign(mean_a=0.5 + sign * tests.score.map(leads).fillna(0), mean_b=0.5, p=p)
    return replace(results, tables=results.tables | {"mann_whitney.csv": tests})


def claim_on(results, short):
    return next(claim for claim in baycon_claims(results) if claim.short == short)


def alternatives(claim):
    return {choice.label: evidence for choice, evidence in claim.alternatives.items()}


def test_the_programs_scale_is_a_choice_and_the_formula_gives_the_verdict():
    claim = claim_on(with_leads(committed("diabetes"), {"s_x": 0.1, "s_x_program": -0.1}), "closer answers")
    assert claim.verdict == "reproduced"
    assert alternatives(claim)["the program's S_x"].verdict == "not reproduced"
    assert "rounded values" not in alternatives(claim)


def test_a_rounded_run_replaces_its_twin_and_a_data_set_without_one_stays():
    claim = claim_on(committed("diabetes", "diabetes_rounded", "bike"), "more answers")
    assert set(claim.main.outcomes) == {"diabetes", "bike"}
    assert set(alternatives(claim)["rounded values"].outcomes) == {"diabetes_rounded", "bike"}


@pytest.mark.parametrize(
    ("lead", "where_they_tied", "where_moc_won"),
    [(0.1, FOR, AGAINST), (0, FOR, UNDECIDED), (-0.1, AGAINST, FOR)],
)
def test_the_output_scores_are_held_to_what_the_paper_found(lead, where_they_tied, where_moc_won):
    claims = baycon_claims(with_leads(committed("bike"), {"s_y": lead}))
    (claim,) = [claim for claim in claims if "what Table 3 found" in claim.evidence]
    assert claim.main.outcomes == {"bike/random_forest": where_they_tied, "bike/svm": where_moc_won}


def score_cells(results):
    return tables.scores(results, study_runs(results, "baycon")).cells.set_index(["model", "source"])


def test_the_published_scores_stand_under_the_programs_scale_with_their_stars():
    line = score_cells(committed("bike")).loc["forest", "published"]
    assert line[["S_y", "S_f", "S_x, program"]].tolist() == ["1.00/1.00 ", "0.90/0.69*", "0.98/0.69*"]


def test_a_published_score_without_a_test_has_no_star():
    assert score_cells(committed("tecator")).S_y["forest", "published"] == "0.95/1.00 "


@pytest.mark.parametrize(("p", "star"), [(0.04, "*"), (0.06, " ")])
def test_our_scores_have_a_star_below_five_percent(p, star):
    assert score_cells(with_leads(committed("bike"), {}, p)).S_f["svm", "moc_2020"] == f"0.500/0.500{star}"


def test_our_scores_count_near_misses_as_the_paper_does():
    results = committed("bike")
    tests = results.table("mann_whitney").query("model == 'svm' and score == 's_y'")
    pair = {"baycon_program", "moc_2020"}
    n = tests[tests.method_a.isin(pair) & tests.method_b.isin(pair)].set_index("counting").n
    assert n.paper != n.strict
    assert score_cells(results).n["svm", "moc_2020"] == f"{n.paper:,}"


def test_the_slowest_published_pace_scales_the_estimate_for_house_sales():
    seconds = published(2).query("method == 'moc'").set_index("dataset").seconds_mean
    slowest = max(seconds.diabetes / 32.5, seconds.kc2 / 59.9)
    (evidence,) = time_claims(Results({}), {})[2].alternatives.values()
    assert f"about {round(290 * slowest, -1):,.0f} of the 900 s" in evidence.figures


def test_our_time_to_mocs_first_answer_is_its_time_per_answer():
    results = committed("diabetes")
    times = results.table("runtimes").set_index("method")
    ours = times.seconds_to_first_mean.baycon_program, times.seconds_per_counterfactual_mean.moc_2020
    figures = time_claims(results, {"diabetes": ("baycon_program", "moc_2020")})[1].main.figures
    assert "0.02 / 0.15" in figures
    assert f"{ours[0]:.3f} / {ours[1]:.3f} s" in figures


def test_a_caution_is_given_once_with_all_the_runs_that_it_is_about():
    manifests = {"a": {"caution": "{runs} are old."}, "b": {}, "c": {"caution": "{runs} are old."}}
    runs = {shown: SimpleNamespace(manifest=manifest) for shown, manifest in manifests.items()}
    assert cautions(runs) == ["a, c are old."]


def test_a_claim_without_choices_names_its_basis_if_that_is_not_the_papers():
    main = Evidence({"a": FOR, "b": FOR})
    assert Claim("", "", "", main).robustness == "No other choice was tried."
    assert Claim("", "", "", main, basis="in recorded runs").robustness == "Only 2 cases, in recorded runs."
    assert Claim("", "", "", basis="in recorded runs").robustness == Claim("", "", "").robustness


def test_a_choice_that_only_moves_the_count_names_no_other_verdict():
    main = Evidence({"a": FOR, "b": FOR, "c": UNDECIDED})
    other = Evidence({"a": FOR, "b": UNDECIDED, "c": UNDECIDED})
    claim = Claim("", "", "", main, {Choice("", "when rounded"): other})
    assert claim.robustness.endswith("1 for and 0 against, of 3 when rounded.")
