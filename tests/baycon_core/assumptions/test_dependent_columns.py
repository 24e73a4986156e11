"""Which columns are taken to determine each other, and how they are then tied."""

import numpy as np
import pandas as pd
import pytest

from baycon_core import Constraints, Exact, Target


def parts(n_rows=100, names=("wage", "bonus")):
    values = np.random.default_rng(0).integers(10, 60, (n_rows, len(names)))
    return pd.DataFrame(values, columns=list(names))


def with_total(table):
    return table.assign(total=table.sum(axis=1))


def equations(table, categorical=None, **stated):
    sentences = Constraints(**stated).check(table, categorical)
    return [sentence.partition(", so ")[0] for sentence in sentences if "is always" in sentence]


@pytest.mark.parametrize(
    ("other", "equation"),
    [
        (lambda t: t.wage + t.bonus, "`other` is always `wage` + `bonus`"),
        (lambda t: t.wage - t.bonus, "`wage` is always `bonus` + `other`"),
        (lambda t: 12 * t.wage, "`other` is always 12 * `wage`"),
        (lambda t: t.wage / 4, "`wage` is always 4 * `other`"),
        (lambda t: 11 * t.wage + t.bonus - 5, "`other` is always 11 * `wage` + `bonus` - 5"),
    ],
)
def test_an_equation_is_said_once_and_solved_for_the_total(other, equation):
    table = parts().assign(other=other)
    assert Constraints().check(table) == [f"{equation}, so advice keeps to that."]


ONE_IN_THREE = np.arange(100) % 3
SUMS = {
    "sixteen rows": (parts(16), True),
    "fifteen rows": (parts(15), False),
    "fifteen rows twice": (pd.concat([parts(15)] * 2), False),
    "seven parts": (parts(names="abcdefg"), True),
    "eight parts": (parts(names="abcdefgh"), False),
    "a part with three values": (parts().assign(bonus=ONE_IN_THREE), True),
    "a part with two values": (parts().assign(bonus=ONE_IN_THREE % 2), False),
    "a part in ten rows": (parts().assign(bonus=[*range(1, 11), *[0] * 90]), True),
    "a part in nine rows": (parts().assign(bonus=[*range(1, 10), *[0] * 91]), False),
    "a part with a code": (parts().assign(bonus=[-9] * 5 + [*range(95)]), False),
}


@pytest.mark.parametrize(("table", "is_found"), SUMS.values(), ids=SUMS)
def test_a_sum_needs_enough_rows_and_a_few_parts_that_are_quantities(table, is_found):
    assert bool(equations(with_total(table))) is is_found


def test_one_row_of_a_long_table_refutes_a_sum():
    table = with_total(parts(4000))
    assert len(equations(table)) == 1
    table.loc[3001, "total"] += 1
    assert equations(table) == []


@pytest.mark.parametrize("name", [7, "the `total`", " "])
def test_a_column_that_no_rule_can_name_is_in_no_sum(name):
    table = with_total(parts()).rename(columns={"total": name})
    assert equations(table) == []


@pytest.mark.parametrize("odd", [np.nan, np.inf])
def test_a_gap_in_another_column_hides_no_sum(odd):
    table = with_total(parts()).assign(age=[odd, *range(99)])
    assert equations(table) == ["`total` is always `wage` + `bonus`"]


@pytest.mark.parametrize(
    ("stated", "is_assumed"),
    [
        ({"rules": ["total <= 2 * wage"]}, True),
        ({"rules": ["total >= wage + bonus"]}, False),
        ({"rules": ["total / wage <= 9 or bonus > 3"]}, False),
        ({"derived": {"total": "wage + bonus"}}, False),
        ({"actions": {"work": {"effects": {"wage": 1}, "up_to": 3}}}, False),
        ({"together": [["wage", "bonus"]]}, False),
        ({"categorical": ["bonus"]}, False),
        ({"only": []}, True),
    ],
)
def test_a_sum_is_left_to_the_user_who_has_tied_its_columns(stated, is_assumed):
    assert bool(equations(with_total(parts()), **stated)) is is_assumed


def test_inferred_constraints_keep_the_stated_ones_and_infer_no_more():
    table = with_total(parts()).assign(loan_id=range(100), age=np.arange(100) % 7, kids=np.arange(100) % 3)
    stated = Constraints(rules=["wage <= 50"], immutable=["age"], together=[["age", "kids"]])
    inferred = stated.inferred(table)
    assert inferred.immutable == ("age", "loan_id")
    assert inferred.together == (("age", "kids"),)
    assert inferred.rules[0] == "wage <= 50"
    assert len(inferred.rules) == 2
    assert not inferred.infer


def tie(table, categorical=None, **stated):
    """The derived columns, or "together", or None."""
    inferred = Constraints(**stated).inferred(table, categorical)
    return "together" if inferred.together else list(inferred.derived) or None


def levels_under_two_names(*counts):
    level = pd.Series(np.repeat(np.arange(len(counts)), counts))
    level = level.sample(frac=1, random_state=0)
    return pd.DataFrame({"short": level.map("s{}".format), "long": level.map("level {}".format)})


@pytest.mark.parametrize(
    ("counts", "expected"),
    [((5, 5, 5), "together"), ((5, 5, 4), None), ((95, 5), "together"), ((96, 4), None), ((2,) * 30, None)],
)
def test_levels_must_repeat_to_show_that_they_go_one_to_one(counts, expected):
    assert tie(levels_under_two_names(*counts)) == expected


def curve(n_values, repeats=1, shape=np.log):
    amounts = np.repeat(np.arange(1, n_values + 1), repeats)
    amounts = np.random.default_rng(0).permutation(amounts)
    return pd.DataFrame({"amount": amounts, "score": shape(amounts)})


CURVES = {
    "25 single values": (curve(25), ["score"]),
    "24 single values": (curve(24), None),
    "falling": (curve(25, shape=lambda amounts: 1 / amounts), ["score"]),
    "merely sorted upwards": (curve(25).sort_values("amount"), None),
    "merely sorted downwards": (curve(25).sort_values("amount", ascending=False), None),
    "21 repeated values": (curve(21, 5), ["score"]),
    "20 repeated values": (curve(20, 5), "together"),
    "up and down": (curve(30, 5, np.sin), "together"),
    "half precision": (curve(21, 5).astype({"score": "float16"}), ["score"]),
    "with a code": (curve(30, 5).replace({"amount": {30: 999}}), "together"),
    "with gaps": (curve(30, 5).where(lambda table: table.amount > 1), ["score"]),
    "of a key": (curve(25).rename(columns={"amount": "loan_id"}), None),
}


@pytest.mark.parametrize(("table", "expected"), CURVES.values(), ids=CURVES)
def test_a_number_follows_another_along_a_long_curve_that_only_rises_or_falls(table, expected):
    assert tie(table) == expected


@pytest.mark.parametrize(
    ("stated", "expected"),
    [
        ({"increase_only": ["amount"]}, ["score"]),
        ({"increase_only": ["score"]}, ["amount"]),
        ({"increase_only": ["amount", "score"]}, "together"),
        ({"special": {"amount": [30]}}, "together"),
        ({"categorical": ["score"]}, "together"),
    ],
)
def test_a_number_with_limits_or_levels_of_its_own_is_never_the_follower(stated, expected):
    assert tie(curve(30, 5), **stated) == expected


@pytest.mark.parametrize("limited", [[], ["amount", "score"]])
def test_advice_moves_a_logarithm_with_its_amount(limited):
    table = curve(30, 5)
    explainer = Exact(lambda rows: rows.amount > 11, table, constraints=Constraints(increase_only=limited))
    explanation = explainer.explain([3, np.log(3)], Target.label(True))
    amount, score = explanation.counterfactuals.iloc[0]
    assert amount > 11
    assert score == pytest.approx(np.log(amount), abs=1e-3)


def test_a_follower_has_no_rule_of_its_own_on_the_gaps_that_it_shares():
    table = curve(30, 5)
    table["home"] = np.where(table.amount > 5, "own", "rent")
    table.loc[table.home == "rent", ["amount", "score"]] = np.nan
    twins, gap = Constraints().check(table)
    assert twins.startswith("`amount` and `score` determine each other")
    assert gap.startswith("`amount` has no value")
