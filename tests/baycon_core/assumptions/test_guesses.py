"""What a table shows is applied and listed; what is stated overrules it."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from baycon_core import BayCon, Constraints, Cost, Exact, Judge, Target, column_role
from samples import bundled, loans

N = 600
YES = Target.label(True)


def draws(seed=0):
    return np.random.default_rng(seed)


def with_codes(values, *codes, share=0.1):
    values = np.array(values, float)
    places = np.flatnonzero(draws(1).random(len(values)) < share)
    values[places] = np.resize(codes, len(places))
    return values


def tree(X, y):
    return DecisionTreeClassifier(random_state=0).fit(X, y)


@pytest.mark.parametrize(
    "values, codes",
    [
        (draws().integers(0, 60, N), [-9]),
        (draws().integers(0, 60, N), [-9, -8, -7]),
        (draws().integers(0, 60, N), [-1]),
        (draws().integers(1, 300, N), [-1]),
        (draws().integers(0, 2, N), [-9]),
        (draws().integers(0, 22, N), [999]),
        (draws().integers(0, 7, N), [999999.4]),
        (draws().integers(0, 12, N), [96, 98]),
        (draws().integers(18, 70, N), [99]),
        (draws().integers(1, 6, N), [9]),
        (draws().normal(0, 15, N).round(1), [-999.9]),
        (-draws().integers(0, 15_000, N), [365243]),
        (draws().integers(0, 90_000, N), [-1, 99999999]),
    ],
)
def test_codes_are_found(values, codes):
    X = pd.DataFrame({"a": with_codes(values, *codes, share=0.3)})
    assert list(Constraints().inferred(X).special["a"]) == codes


@pytest.mark.parametrize(
    "values",
    [
        draws().integers(-2, 9, N),
        draws().integers(-3, 4, N),
        draws().integers(-1, 40, N),
        draws().normal(12, 5, N).round(),
        draws().integers(-2, 8, N) * 5,
        draws().integers(0, 100, N),
        draws().choice([9, 19, 49, 99, 199, 999], N),
        draws().poisson(1.5, N),
        np.append(draws().integers(0, 5000, N), [-120, -75, -3000]),
        np.append(draws().integers(0, 100, N), 50_000),
        draws().lognormal(0, 2, N).round(),
        np.where(draws().random(N) < 0.8, 0, draws().integers(5000, 5400, N)),
    ],
)
def test_quantities_are_not_taken_for_codes(values):
    assert not Constraints().inferred(pd.DataFrame({"a": values})).special


@pytest.mark.parametrize("X", [loans(), bundled("diabetes")[0], bundled("german_credit")[0]])
def test_nothing_is_assumed_of_a_plain_table(X):
    assert Constraints().check(X) == []


@pytest.fixture(scope="module")
def coded():
    X = pd.DataFrame(
        {"months": with_codes(draws().integers(0, 60, N), -9), "cards": draws(2).integers(0, 9, N)}
    )
    return tree(X, X.months < 0), X


def test_a_proof_names_the_assumptions_that_it_rests_on(coded):
    def scope(**stated):
        return Exact(*coded, constraints=Constraints(**stated)).explain([40, 1], YES).proof.scope

    assert "This assumes that -9 in `months` is a code" in scope()
    assert "assumes" not in scope(immutable=["months"])


@pytest.mark.parametrize(
    "stated, finds",
    [
        ({}, False),
        ({"ranges": {"months": (None, 50)}}, False),
        ({"infer": False}, True),
        ({"special": {"months": []}}, True),
        ({"ranges": {"months": (-9, 50)}}, True),
        ({"allowed": {"months": [-9, 3]}}, True),
    ],
)
def test_what_is_stated_overrules_a_code(coded, stated, finds):
    explainer = Exact(*coded, constraints=Constraints(**stated))
    assert (explainer.explain([40, 1], YES).status == "found") == finds
    assert bool(explainer.assumptions) != finds
    judged = Judge(*coded, constraints=Constraints(**stated)).score([40, 1], YES, [[-9, 1]])
    assert judged.valid.all() == finds


def test_advice_never_moves_to_unknown():
    X = pd.DataFrame(
        {"job": draws().choice(["clerk", "cook", "unknown"], N), "pay": draws(1).integers(0, 99, N)}
    )
    explainer = Exact(lambda rows: (rows.job == "unknown") | (rows.pay > 90), X, cost=Cost({"job": 0.01}))
    assert explainer.explain(["cook", 5], YES).describe() == "raise `pay` from 5 to 91"


@pytest.mark.parametrize("stated", [{}, {"increase_only": ["home_own"]}])
@pytest.mark.parametrize("form", ["whole", "drop first", "scaled", "array"])
def test_dummies_keep_one_level_on(form, stated):
    home = draws().choice(["free", "own", "rent"], N)
    home[0] = "rent"
    X = pd.get_dummies(home, prefix="home", dtype=float, drop_first=form == "drop first")
    X = (X - X.mean()) / X.std() if form == "scaled" else X
    if form == "array":
        X, stated = X.to_numpy(), {key: [1] for key in stated}
    model = LogisticRegression().fit(X, home == "own")
    explanation = Exact(model, X, constraints=Constraints(**stated)).explain(X[:1], YES)
    np.testing.assert_allclose(explanation.counterfactuals[:1], X[home == "own"][:1])


def test_independent_flags_are_no_dummies():
    X = pd.DataFrame(draws().random((N, 6)) < [0.5, 0.3, 0.02, 0.02, 0.01, 0.4]).add_prefix("has_")
    assert Constraints().check(X) == []


@pytest.mark.parametrize("kind", [BayCon, Exact])
@pytest.mark.parametrize(
    "follower",
    [lambda t: 12 * t.years, lambda t: t.years + t.bonus, lambda t: t.years**2, lambda t: t.years * 7 % 31],
    ids=["unit", "sum", "curve", "code"],
)
def test_columns_that_determine_each_other_stay_consistent(kind, follower):
    X = pd.DataFrame({"years": draws().integers(0, 30, N), "bonus": draws(1).integers(0, 9, N)})
    X["other"] = follower(X)
    row = X[X.years == 3].iloc[0]
    answers = kind(tree(X, X.years > 11), X, random_state=0).explain(row, YES).counterfactuals
    assert len(answers) and (answers.other == follower(answers)).all()


def test_a_row_that_breaks_a_guessed_rule_is_not_held_to_it():
    X = pd.DataFrame({"a": draws().integers(0, 30, N), "b": draws(1).integers(0, 30, N)})
    X = X.assign(total=X.a + X.b, c=draws(2).integers(0, 9, N))
    assert Exact(tree(X, X.c > 4), X).explain([1, 1, 50, 0], YES).describe() == "raise `c` from 0 to 5"


@pytest.mark.parametrize("gap", [np.nan, -9])
@pytest.mark.parametrize("kind", [BayCon, Exact])
def test_a_gap_goes_with_its_level(kind, gap):
    X = pd.DataFrame({"income": draws().integers(10, 100, N), "owns": draws(1).random(N) < 0.5})
    X["mortgage"] = np.where(X.owns, draws(2).integers(0, 200, N), gap)
    model = tree(X.fillna(-9), (X.mortgage > 100) | (X.income > 95))
    explainer = kind(lambda rows: model.predict(rows.fillna(-9)), X, cost=Cost({"income": 9}), random_state=0)
    answers = explainer.explain([20, False, gap], YES).counterfactuals
    assert answers.owns[0] and (answers.owns == (answers.mortgage >= 0)).all()
    assert "`mortgage` has no value where `owns` is False" in explainer.assumptions[-1]


def test_a_rule_can_ask_whether_a_value_is_missing():
    X = pd.DataFrame({"a": [1, 2, np.nan, 4], "b": [0, 1, 2, 3]})
    limits = Constraints(rules=["a is not missing or b <= 1"])
    explanation = Exact(tree(X, X.b > 1), X, constraints=limits, cost=Cost()).explain([np.nan, 0], YES)
    assert explanation.counterfactuals.a.notna().all() and explanation.proof.lower_bound == pytest.approx(
        1 + 2 / 3
    )


@pytest.mark.parametrize(
    "name, values, role",
    [
        ("CLIENTNUM", np.arange(N) * 977, "key"),
        ("customer_id", np.arange(N), "key"),
        ("email", [f"{i}@example.org" for i in range(N)], "key"),
        ("num", np.arange(N) % 9, None),
        ("income", np.arange(N) * 977, None),
        ("Zip Code", np.arange(N) % 9 + 90000, "postal code"),
        ("postcode", np.arange(N) % 9, "postal code"),
        ("zipper", np.arange(N) % 9, None),
    ],
)
def test_roles(name, values, role):
    assert column_role(pd.Series(values, name=name)) == role


def test_a_key_stays_and_a_postal_code_keeps_to_its_levels():
    X = pd.DataFrame({"loan_id": draws().permutation(N), "zip": draws().choice([10115, 20095, 80331], N)})
    model = tree(X, (X.zip > 50_000) | (X.loan_id > 100))
    assert Exact(model, X).explain([99, 10115], YES).describe() == "change `zip` from 10115 to 80331"


@pytest.mark.parametrize("kind", [BayCon, Exact])
@pytest.mark.parametrize("learner", [LogisticRegression(), DecisionTreeClassifier(random_state=0)], ids=type)
def test_the_unit_of_a_column_does_not_change_the_advice(kind, learner):
    counts = np.r_[60, draws().integers(1, 1000, N)]

    def advice(power):
        X = pd.DataFrame({"dose": [float(f"{k}e{power}") for k in counts], "visits": np.arange(N + 1) % 10})
        model = make_pipeline(StandardScaler(), learner).fit(X, counts + 30 * X.visits > 650)
        explanation = kind(model, X, max_results=1, random_state=0).explain(X.iloc[0], YES)
        return round(
            explanation.counterfactuals.dose[0] / 10.0**power, 6
        ), explanation.counterfactuals.visits[0]

    doses, visits = zip(*(advice(power) for power in (-13, -7, -2, 0, 3, 9)), strict=True)
    assert len(set(doses[:4])) == len(set(visits)) == 1
    assert np.ptp(doses) < 1  # whole numbers may move by 1, which is finer in the two largest units


def test_columns_that_part_ways_late_in_the_table_are_no_twins():
    X = pd.DataFrame({"level": draws().choice(list("abc"), 3000)})
    X["number"] = X.level.map({"a": 1, "b": 2, "c": 3})
    assert Constraints().inferred(X).together == (("level", "number"),)
    X.loc[2990:, "number"] = draws(1).integers(1, 4, 10)
    assert Constraints().inferred(X).together == ()


@pytest.mark.parametrize(("code", "ends", "short"), [(999, (0, 999), (0, 998)), (-9, (-9, 21), (-8, 21))])
@pytest.mark.parametrize("share", [0.3, 0.7])
def test_a_range_that_ends_on_a_code_takes_it_in(code, ends, short, share):
    X = pd.DataFrame({"a": with_codes(draws().integers(0, 22, N), code, share=share)})
    assert Constraints(ranges={"a": ends}).inferred(X).special == {}
    assert Constraints(ranges={"a": short}).inferred(X).special == {"a": (code,)}


AMOUNTS = pd.DataFrame(draws().integers(1, 60, (N, 2)), columns=["wage", "bonus"])
TIED = {
    "sum": AMOUNTS.assign(total=AMOUNTS.wage + AMOUNTS.bonus + 100),
    "twins": AMOUNTS.assign(total=AMOUNTS.wage**2),
}


def test_an_equation_keeps_its_constant():
    (sentence,) = Constraints().check(TIED["sum"])
    row = TIED["sum"][:1]
    moved = [row + step for step in ([1, 0, 1], [1, 0, 0])]
    judge = Judge(lambda rows: rows.wage > row.wage[0], TIED["sum"])
    assert "100" in sentence
    assert [judge.score(row, YES, one).valid[0] for one in moved] == [True, False]


@pytest.mark.parametrize("tie", TIED)
@pytest.mark.parametrize(
    ("stated", "is_assumed"),
    [
        ({}, True),
        ({"only": ["wage", "total"]}, True),
        ({"only": ["wage"]}, False),
        ({"ranges": {"wage": (1, 59)}}, True),
        ({"ranges": {"wage": (None, 60)}}, False),
        ({"ranges": {"wage": (0, None)}}, False),
        ({"allowed": {"wage": [10, 59]}}, True),
        ({"allowed": {"wage": [10, 60]}}, False),
    ],
)
def test_a_limit_that_sets_a_column_apart_overrules_its_tie(tie, stated, is_assumed):
    assert bool(Constraints(**stated).check(TIED[tie])) is is_assumed


def test_a_rule_on_both_columns_overrules_a_gap():
    owns = draws().random(N) < 0.5
    X = pd.DataFrame({"home": np.where(owns, "own", "rent"), "loan": np.where(owns, AMOUNTS.wage, np.nan)})
    assert len(Constraints().check(X)) == 1
    assert len(Constraints(rules=["loan <= 50"]).check(X)) == 1
    assert Constraints(rules=["home == 'own' or loan <= 50"]).check(X) == []


def test_columns_that_share_a_code_share_a_sentence():
    X = pd.DataFrame({"a": with_codes(AMOUNTS.wage, -9), "b": with_codes(AMOUNTS.bonus, -9, -8)[::-1]})
    (sentence,) = Constraints().check(X)
    assert sentence.startswith("-9 and -8 in `a` and `b` are codes")
