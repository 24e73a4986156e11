"""What the sections of a config accept, and what they say about columns, methods and α."""

import unicodedata
from pathlib import Path

import pytest

from program import write_config
from xaibench.config.components import MethodSpec
from xaibench.config.constraints import ConstraintsSpec, RecourseSpec
from xaibench.config.counterfactuals import Counterfactuals, TargetSpec
from xaibench.config.dataset import DatasetSpec
from xaibench.config.loading import load_configs
from xaibench.config.request import ModelRequest, ReasonCodesSpec, Request, SearchRequest
from xaibench.config.schema import Config
from xaibench.config.xrf import Xrf

TRACKED = [{"name": "nearest", "track": "asking"}, "moc"]
WAITING = {"wait": {"effects": {"age": 1}, "up_to": 5}}
COMPOSED = "größe"
DECOMPOSED = unicodedata.normalize("NFD", COMPOSED)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"targets": [{"shift": 0}]}, "asks for nothing"),
        ({"targets": [{"shift": float("inf")}]}, "finite"),
        ({"targets": [{"shift": 1, "label": "a"}]}, "exactly one"),
        ({"targets": [{"any_of": ["a"], "label": "a"}]}, "exactly one"),
        ({"targets": [{"any_of": ["a"], "probability": 0.5}]}, "needs a label"),
        ({"methods": TRACKED, "must_hold": ["linear"]}, "Tracks cannot go with"),
        ({"other_costs": {"answers": {}}}, "Choose another name"),
        ({"other_costs": {"a/b": {}}}, "pattern"),
        ({"other_costs": {"Sparse": {}}}, "pattern"),
        ({"track_budgets": {"asking_rows": 1}}, "greater than or equal to 2"),
        ({"track_budgets": {"lasting_models": 1001}}, "past the limit of 1,000"),
        ({"retrain": 1001}, "past the limit of 1,000"),
        ({"leeway": -0.1}, "greater than or equal to 0"),
        ({"constraints": {"actions": {"a": {"effects": {}, "up_to": 1_000_001}}}}, "past the limit"),
    ],
)
def test_a_value_without_a_meaning_is_refused(given, message):
    with pytest.raises(ValueError, match=message):
        Counterfactuals(**given)


def test_a_limit_itself_is_allowed():
    assert Counterfactuals(retrain=1000).retrain == 1000


def test_different_targets_have_different_names():
    given = [{"shift": 1000000.5}, {"shift": -2}, {"any_of": ["a", 1]}]
    assert [TargetSpec(**one).shown for one in given] == ["shift 1000000.5", "shift -2", "any of a, 1"]


def test_the_rounded_study_needs_the_section_on_counterfactuals():
    with pytest.raises(ValueError, match="needs the section counterfactuals"):
        Config(name="c", dataset="iris", study="baycon_rounded", xrf={})


@pytest.mark.parametrize(
    ("given", "mentions", "relates", "follows"),
    [
        ({"immutable": ["age"]}, True, False, False),
        ({"only": ["age"]}, True, False, False),
        ({"ranges": {"age": (0, 9)}}, True, False, False),
        ({"cost": {"weights": {"age": 2}}}, True, False, False),
        ({"labels": {"age": {"name": "Age"}}}, False, False, False),
        ({"allowed": {"topic": ["age"]}, "cost": {}}, False, False, False),
        ({"together": [["job", "age"]]}, True, True, False),
        ({"one_hot": {"band": ["age", "youth"]}}, True, True, False),
        ({"rules": ["(age+1) > 18"]}, True, True, False),
        ({"rules": ["wage > 0", "age_band > 0"]}, False, False, False),
        ({"derived": {"months": "12 * age"}}, True, True, False),
        ({"derived": {"age": "months / 12"}}, True, True, True),
        ({"actions": WAITING}, True, True, True),
    ],
)
def test_how_constraints_speak_of_a_column(given, mentions, relates, follows):
    spec = RecourseSpec(**given)
    assert (spec.mentions("age"), spec.relates("age"), spec.follows("age")) == (mentions, relates, follows)


def test_a_columns_name_is_no_pattern():
    spec = ConstraintsSpec(rules=["`a (kg)` > axb"])
    assert (spec.relates("a (kg)"), spec.relates("a.b")) == (True, False)


def test_leaving_a_column_out_keeps_what_is_said_of_the_others():
    def about(*columns):
        ranges = dict.fromkeys(columns, (0, 9))
        cost = {"weights": dict.fromkeys(columns, 2), "per_change": 1}
        return RecourseSpec(immutable=columns, ranges=ranges, cost=cost, rules=["debt > 0"], max_changed=2)

    assert about("age", "debt").without(["age"]).model_dump() == about("debt").model_dump()
    assert about("age", "debt").without(["age"], ["ranges"]).immutable == ["age", "debt"]
    assert RecourseSpec(only=["age"]).without(["age"]).only == []


def test_saying_that_a_column_has_no_codes_names_the_same_job_as_saying_nothing():
    assert ConstraintsSpec(special={"age": []}).identity() == ConstraintsSpec().identity()
    assert ConstraintsSpec(special={"age": [99]}).identity() != ConstraintsSpec().identity()


def test_a_method_without_a_track_is_named_as_before_there_were_tracks():
    assert "track" not in MethodSpec(name="nearest").identity()


@pytest.mark.parametrize("key", ["params", "sweep"])
def test_a_retired_option_is_dropped_from_our_methods_only(key):
    given = {key: {"enumeration": [1]}}
    assert getattr(MethodSpec(name="exact", **given), key) == {}
    assert getattr(MethodSpec(name="mine:Exact", **given), key) == given[key]


@pytest.mark.parametrize(
    ("budgets", "track", "added", "expected"),
    [
        ([70, None], None, "moc", 70),
        ([70, 80], None, "moc", None),
        ([70], "asking", "moc", None),
        ([70], None, "{name: moc, max_model_rows: 9}", 9),
        ([70], None, "{name: moc, max_model_rows: null}", None),
    ],
)
def test_an_added_method_gets_a_budget_only_if_the_others_agree_on_one(budgets, track, added, expected):
    methods = [{"name": "nearest", "label": f"n{n}", "max_model_rows": n, "track": track} for n in budgets]
    write_config("c.yaml", dataset="iris", counterfactuals={"methods": methods})
    ((config, _),) = load_configs(["c.yaml"], added=[added])
    assert config.counterfactuals.methods[-1].max_model_rows == expected


def test_published_results_lie_beside_their_config():
    Path("work").mkdir()
    write_config("work/c.yaml", dataset="iris", counterfactuals={"published": "shipped.xz"})
    ((config, _),) = load_configs(["work/c.yaml"])
    assert Path(config.counterfactuals.published) == Path("work/shipped.xz")


@pytest.mark.parametrize(
    ("further", "skips", "expected"), [([0.1], False, (0.1, 1, 2)), ([0.1], True, (0.1,)), ([], True, (1, 2))]
)
def test_the_gradient_solver_skips_the_alphas_only_if_it_has_its_own(further, skips, expected):
    section = Xrf(alphas=[1, 2], gradient_alphas=further, gradient_skips_alphas=skips)
    assert (section.numbers_for("gradient"), section.numbers_for("genetic")) == (expected, (1, 2))


def test_a_column_gets_one_unicode_form_and_a_path_stays_as_typed():
    text = DECOMPOSED
    config = Config(
        name="c", dataset={"path": text, "target": text}, also=[text], counterfactuals={"published": text}
    )
    request = Request(
        table={"data": text, "sheet": text, "target": text},
        model={"model": text},
        constraints={"must_hold": [text], "immutable": [text]},
        reason_codes={"reference": text},
        rows_from=text,
    )
    columns = {config.dataset[0].target, request.table.target, *request.constraints.immutable}
    paths = {config.dataset[0].path, *config.also, request.rows_from, request.reason_codes.reference}
    paths |= {request.table.data, request.table.sheet, request.model.model, *request.constraints.must_hold}
    paths |= {Counterfactuals(published=text).published}
    assert (columns, paths) == ({COMPOSED}, {DECOMPOSED})


def test_one_value_or_none_may_stand_for_a_list():
    assert [SearchRequest(to=given).to for given in ("good", None, ["a", "b"])] == [("good",), (), ("a", "b")]
    assert ModelRequest(classes="no,yes").classes == ["no", "yes"]
    assert ReasonCodesSpec(codes={"Too young": "age"}).codes == {"Too young": ["age"]}
    assert DatasetSpec(path="t.csv", target="y", types=None).types == {}
