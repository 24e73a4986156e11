"""What a request becomes: its table, models, constraints, target and notes."""

import math

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression

from baycon_core import InputError, Target
from optional import optional
from xaibench.config.request import Request
from xaibench.data.rows import ChosenRows
from xaibench.errors import BadInput
from xaibench.workflows.project import open_project

RNG = np.random.default_rng(0)
X = pd.DataFrame({"income": RNG.integers(20, 99, 60), "debt": RNG.uniform(0, 60, 60).round(1)})
Y = 1 * (X.income - X.debt + RNG.normal(0, 15, 60) > 30)
MODEL = LogisticRegression().fit(X, Y)
LINEAR = {"model": "linear"}
KEYS = 1000 + RNG.permutation(60)


@pytest.fixture(autouse=True)
def files(in_an_empty_folder):
    write()
    joblib.dump(MODEL, "m.joblib")


def write(**further_columns):
    X.assign(**further_columns, y=Y).to_csv("t.csv", index=False)


def request(types=(), **fields):
    table = {"data": "t.csv", "target": "y", "types": types}
    return Request.model_validate({"table": table, "model": {"model": "m.joblib"}} | fields)


def opened(**fields):
    return open_project(request(**fields))


@pytest.mark.parametrize(
    ("constraints", "is_kept"), [({}, False), ({"infer": False}, True), ({"immutable": ["paid"]}, True)]
)
def test_a_column_that_gives_the_target_away_is_trained_on_only_by_request(constraints, is_kept):
    write(paid=np.where(Y, "yes", "no"))
    project = open_project(request(model=LINEAR, constraints=constraints), ChosenRows([0]))
    assert ("paid" in project.explained.X) is is_kept


def test_a_loaded_model_gets_a_column_that_gives_the_target_away():
    write(paid=Y * 5)
    joblib.dump(LogisticRegression().fit(X.assign(paid=Y * 5), Y), "m.joblib")
    assert list(opened().explained.X) == ["income", "debt", "paid"]


def test_the_id_of_a_file_of_rows_is_no_feature_and_the_table_need_not_have_it():
    X[:2].assign(ref=[7, 8]).to_csv("rows.csv", index=False)
    for in_the_table in ({}, {"ref": X.index % 9}):
        write(**in_the_table)
        project = opened(model=LINEAR, rows_from="rows.csv", id_column="ref")
        assert list(project.explained.X) == ["income", "debt"]
        assert project.applicants.ids.tolist() == ["7", "8"]


def test_a_number_that_looks_like_a_key_is_kept_for_a_model_that_takes_it():
    write(id=KEYS, customer_id=KEYS[::-1])
    joblib.dump(LinearRegression().fit(X.assign(id=KEYS), Y), "m.joblib")
    project = opened(search={"to": "1.."})
    assert project.explained.X["id"].tolist() == KEYS.tolist()
    assert "  kept 'id' for the model" in project.notes
    assert project.dataset.stated_types == {}


@pytest.mark.parametrize(
    ("keys", "fields"),
    [(KEYS, {"id_column": "id"}), (KEYS, {"types": ["id=ignore"]}), ([f"k{key}x" for key in KEYS], {})],
)
def test_a_key_that_is_named_as_one_or_ignored_or_text_is_not_given_to_the_model(keys, fields):
    write(id=keys)
    joblib.dump(LinearRegression().fit(X.assign(id=KEYS), Y), "m.joblib")
    with pytest.raises(BadInput, match="lacks a column"):
        opened(**fields)


def test_constraints_on_columns_that_the_model_does_not_take_are_dropped_with_a_note():
    write(rooms=X.index % 4, pets=X.index % 3, cars=X.index % 5)
    X[:4].assign(branch=list("abab")).to_csv("rows.csv", index=False)
    constraints = {"immutable": ["rooms", "pets", "branch", "debt"]}
    project = opened(types=["pets=ignore"], rows_from="rows.csv", by=["branch"], constraints=constraints)
    assert list(project.explained.X) == ["income", "debt"]
    assert project.spec.immutable == ["debt"]
    assert [note for note in project.notes if "does not take" in note] == [
        f"Assumed: The model does not take `{name}`." for name in ("branch", "pets", "rooms")
    ]


def test_a_constraint_on_the_target_is_refused():
    with pytest.raises((BadInput, InputError), match="'y'"):
        opened(constraints={"immutable": ["y"]})


def test_a_group_or_an_action_with_the_name_of_an_ignored_column_keeps_its_constraints():
    write(
        owns=X.index % 2, rents=1 - X.index % 2, home=np.where(X.index % 2, "own", "rent"), repay=X.index % 7
    )
    constraints = {
        "one_hot": {"home": ["owns", "rents"]},
        "actions": {"repay": {"effects": {"debt": -1}, "up_to": 5}},
        "cost": {"weights": {"home": 2, "repay": 3}},
    }
    project = opened(types=["home=ignore", "repay=ignore"], constraints=constraints)
    assert project.spec.cost.weights == {"home": 2, "repay": 3}


@pytest.mark.parametrize(("protects", "protected", "n_folds"), [(True, ["income"], 2), (False, [], 1)])
def test_groups_are_protected_unless_the_request_says_otherwise(protects, protected, n_folds):
    constraints = {"actions": {"repay": {"effects": {"debt": -1}, "up_to": 5}}}
    project = opened(by=["income:50", "debt:30"], constraints=constraints, protects_groups=protects)
    assert project.spec.protected == protected
    assert len(project.folds) == n_folds


def test_a_note_is_given_once_though_every_fold_has_cause_for_it():
    write(left=X.income - X.debt)
    joblib.dump(LogisticRegression().fit(X.assign(left=X.income - X.debt).to_numpy(), Y), "other.joblib")
    constraints = {"derived": {"left": "income + debt"}, "must_hold": ["other.joblib"]}
    heard = []
    project = open_project(request(by=["left:30"], constraints=constraints), on_note=heard.append)
    assert len(project.folds) == 2
    assert heard == project.notes
    assert sum(note.startswith("Note on other.joblib: It names no columns") for note in heard) == 1
    assert sum(note.startswith("Warning:") and "differs from the column" in note for note in heard) == 1


@pytest.mark.parametrize("method", ["baycon", "exact"])
def test_the_tuned_methods_get_their_options(method):
    project = open_project(request(search={"method": method}), max_results=1)
    explanation = project.folds[0].explainer.explain(X.loc[[0]], project.target)
    assert len(explanation.counterfactuals) == 1


@pytest.mark.parametrize(("given", "used"), [(None, "lof"), ("none", None), ("lof_raw", "lof_raw")])
def test_the_outlier_filter_is_the_methods_own_unless_one_is_given(given, used):
    assert opened(search={"plausibility": given}).folds[0].explainer.plausibility == used


def test_retrained_models_join_the_named_ones_and_follow_the_seed():
    def outputs(seed):
        project = opened(constraints={"retrain": 2, "must_hold": ["m.joblib"]}, search={"seed": seed})
        retrained = project.folds[0].settings["must_hold"][1:]
        assert len(retrained) == 2
        return retrained[0].predict_proba(X).tolist()

    assert outputs(0) == outputs(0) != outputs(1)


def test_retraining_needs_a_target():
    with pytest.raises(BadInput, match="needs the column to predict"):
        opened(table={"data": "t.csv"}, constraints={"retrain": 2})


def test_only_a_label_with_a_name_renames_its_column():
    labels = {"income": {"name": "pay"}, "debt": {"unit": "EUR"}}
    assert opened(constraints={"labels": labels}).labels == {"income": "pay"}


@pytest.mark.parametrize(
    ("search", "target"),
    [
        ({"to": "1"}, Target.label(1)),
        ({"to": "0"}, Target.label(0)),
        ({"to": "0.0"}, Target.label(0)),
        ({"to": "1.0"}, Target.label(1)),
        ({"to": "1", "probability": 0.7}, Target.probability(1, 0.7)),
        ({"to": "0.05"}, Target.reach(0.05)),
        ({"to": ".7"}, Target.reach(0.7)),
        ({"to": "0..1"}, Target.between(0, 1)),
        ({"to": "-1..0"}, Target.between(-1, 0)),
        ({"to": "..0.2"}, Target.between(-math.inf, 0.2)),
        ({"to": "0.8.."}, Target.between(0.8, math.inf)),
        ({"shift": 0.1}, Target.shift(0.1)),
    ],
)
def test_a_model_that_predicts_a_probability_takes_a_class_or_a_number(search, target):
    joblib.dump(optional("statsmodels.api").Logit(Y, X).fit(disp=False), "m.joblib")
    assert opened(search=search).target == target


@pytest.mark.parametrize(
    ("model", "search", "message"),
    [
        (MODEL, {"to": "0.7"}, "class"),
        (MODEL, {"to": ["0", "1"], "probability": 0.7}, "--probability needs a classifier, and a class"),
        (MODEL, {"probability": 0}, "--probability needs a classifier, and a class"),
        (LinearRegression().fit(X, Y), {"to": ["1..", "..0"]}, "in one --to"),
    ],
)
def test_a_target_that_does_not_suit_the_model_is_refused(model, search, message):
    joblib.dump(model, "m.joblib")
    with pytest.raises(BadInput, match=message):
        opened(search=search)


@pytest.mark.parametrize(("n_judged", "n_models"), [(15, 1), (16, 5)])
def test_no_model_is_trained_on_a_row_that_it_judges_nor_on_its_twin(n_judged, n_models):
    twice = pd.concat([X.assign(y=Y)[:30]] * 2, ignore_index=True)
    twice.to_csv("t.csv", index=False)
    pd.concat([X[:n_judged], X[40:]]).to_csv("rows.csv", index=False)
    project = opened(model=LINEAR, rows_from="rows.csv")
    assert len(project.folds) == n_models
    judged = [row for fold in project.folds for row in fold.rows.index]
    assert sorted(judged) == list(range(n_judged + 20))
    for fold in project.folds:
        trained_on = twice.loc[fold.explained.training_rows]
        assert trained_on.merge(fold.rows).empty


def test_a_request_may_let_the_model_train_on_the_rows_that_it_judges():
    (fold,) = opened(model=LINEAR, holds_rows_out=False).folds
    assert len(fold.rows) == 60
    assert len(fold.explained.training_rows) == 48


def test_rows_without_a_target_are_judged_and_not_trained_on():
    X.assign(y=Y.mask(X.index < 3)).to_csv("t.csv", index=False)
    project = opened(model=LINEAR)
    assert sum(len(fold.rows) for fold in project.folds) == 60
    assert min(fold.explained.training_rows.min() for fold in project.folds) == 3
