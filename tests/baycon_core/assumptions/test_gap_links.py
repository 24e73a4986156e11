"""When a gap is taken to go with another column's level, and what follows from that."""

import numpy as np
import pandas as pd
import pytest

from baycon_core import Constraints, Exact, Target
from baycon_core._search.case import Case

GAP = np.nan
RENTING = "`loan` has no value where `home` is 'rent'"
OWNING = ", and always one where it is 'own'"


def homes(counts):
    """For each level of `home`, so many rows without a loan and so many with one. Loans are 10, 20 or 90."""
    rows = []
    for level, (n_gaps, n_values) in counts.items():
        loans = [GAP] * n_gaps + np.resize([10, 20, 90], n_values).tolist()
        rows += [(level, loan) for loan in loans]
    return pd.DataFrame(rows, columns=["home", "loan"])


def claims(table, categorical=None, **stated):
    sentences = Constraints(**stated).check(table, categorical)
    return [sentence.partition(", so ")[0] for sentence in sentences if "has no value" in sentence]


def small_levels(n):
    return {f"kind {i}": (0, 3) for i in range(n)}


LEVELS = {
    "both ways": ({"rent": (50, 0), "own": (0, 50)}, [RENTING + OWNING]),
    "two rows may have gaps by chance": ({"rent": (2, 0), "own": (0, 200)}, []),
    "few gaps may miss a level by chance": ({"rent": (4, 0), "own": (0, 200)}, [RENTING]),
    "one tenant has a loan": ({"rent": (50, 1), "own": (0, 50)}, []),
    "one owner has none": ({"rent": (50, 0), "own": (1, 50)}, [RENTING]),
    "most gaps are explained": ({"rent": (50, 0), "own": (49, 200)}, [RENTING]),
    "only half are": ({"rent": (50, 0), "own": (50, 200)}, []),
    "twenty levels": ({"rent": (50, 0)} | small_levels(19), [RENTING]),
    "more levels": ({"rent": (50, 0)} | small_levels(20), []),
    "one level": ({"rent": (50, 0), None: (0, 50)}, []),
    "gaps in both columns": ({None: (50, 0), "own": (0, 50), "free": (0, 50)}, []),
    "gaps where it is unknown": ({"unknown": (50, 0), "own": (0, 50)}, []),
    "values where it is unknown": ({"rent": (50, 0), "own": (0, 50), "unknown": (0, 50)}, [RENTING + OWNING]),
}


@pytest.mark.parametrize(("counts", "expected"), LEVELS.values(), ids=LEVELS)
def test_a_known_level_must_explain_most_gaps_beyond_chance(counts, expected):
    assert claims(homes(counts)) == expected


@pytest.mark.parametrize("columns", [["age", "home", "loan"], ["home", "age", "loan"]])
def test_the_column_that_explains_the_most_gaps_decides(columns):
    table = homes({"rent": (50, 0), "own": (0, 50)})
    table["age"] = np.where(table.index < 40, "young", "old")
    assert claims(table[columns]) == [RENTING + OWNING]


@pytest.mark.parametrize(("owner", "categorical", "n_claims"), [(1, [], 1), (2, [], 0), (2, ["home"], 1)])
def test_a_number_decides_only_as_a_flag_or_a_stated_category(owner, categorical, n_claims):
    table = homes({0: (50, 0), owner: (0, 50)})
    assert len(claims(table, categorical)) == n_claims


def test_a_stated_code_is_a_gap():
    table = homes({"rent": (50, 0), "own": (0, 50)}).fillna(0)
    assert claims(table) == []
    assert claims(table, special={"loan": [0]}) == [RENTING + OWNING]


@pytest.mark.parametrize(
    "stated",
    [
        {"derived": {"loan": lambda rows: rows.loan}},
        {"actions": {"repay": {"effects": {"loan": -10}, "up_to": 3}}},
    ],
)
def test_a_column_that_follows_from_others_gets_no_rule_on_its_gaps(stated):
    table = homes({"rent": (50, 0), "own": (0, 50)})
    assert Constraints(**stated).inferred(table).rules == ()


def test_the_rule_takes_any_kind_of_gap_and_leaves_other_levels_free():
    table = homes({"rent": (50, 0), "guest": (50, 0), "own": (0, 50), "free": (5, 5)})
    table.loc[:20, "loan"] = -9
    (rule,) = Constraints().inferred(table).rules
    met = {
        level: rule(pd.DataFrame({"home": level, "loan": [GAP, -9, 20]})).tolist()
        for level in table.home.unique()
    }
    assert met == {
        "rent": [True, True, False],
        "guest": [True, True, False],
        "own": [False, False, True],
        "free": [True, True, True],
    }


def mended(table, row, drawn, **stated):
    """What a search makes of a row that it has drawn."""
    explainer = Exact(lambda rows: rows.index * 0.0, table, constraints=Constraints(**stated))
    case = Case.of(explainer._setup, row, Target.at_least(1))
    codes = case.space.encode(pd.DataFrame([drawn], columns=table.columns))
    before = codes.copy()
    after = case.repair.mended(codes)
    np.testing.assert_array_equal(codes, before)
    return case.space.decode(after).iloc[0].tolist()


@pytest.mark.parametrize(
    ("row", "drawn", "stated", "expected"),
    [
        (["rent", GAP], ["own", GAP], {}, ["own", 20]),
        (["rent", GAP], ["rent", 90], {}, ["own", 90]),
        (["rent", GAP], ["own", 90], {}, ["own", 90]),
        (["rent", GAP], ["free", GAP], {}, ["free", GAP]),
        (["shared", 10], ["shared", 90], {}, ["shared", 90]),
        (["own", 90], ["shared", 90], {}, ["shared", 90]),
        (["rent", GAP], ["own", GAP], {"ranges": {"loan": (30, 90)}}, ["own", 30]),
        (["rent", GAP], ["rent", 90], {"immutable": ["home"]}, ["rent", 90]),
        (["rent", GAP], ["own", GAP], {"immutable": ["home"]}, ["own", GAP]),
    ],
)
def test_one_column_follows_the_other_only_where_it_must_and_may(row, drawn, stated, expected):
    table = homes({"rent": (60, 0), "own": (0, 60), "shared": (0, 60), "free": (3, 3)})
    np.testing.assert_equal(mended(table, row, drawn, **stated), expected)


def test_a_level_stays_if_none_is_known_to_have_a_value_always():
    table = homes({"rent": (50, 0), "own": (1, 50)})
    assert mended(table, ["rent", GAP], ["rent", 90]) == ["rent", 90]


def test_a_gap_among_levels_is_filled_with_the_commonest():
    table = pd.DataFrame(
        {"home": ["rent"] * 60 + ["own"] * 60, "roof": ["unknown"] * 60 + ["flat", "tiled", "tiled"] * 20}
    )
    assert mended(table, ["rent", "unknown"], ["own", "unknown"]) == ["own", "tiled"]
