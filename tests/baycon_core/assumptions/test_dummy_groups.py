"""Which two-valued columns are taken for the dummies of one feature."""

import numpy as np
import pandas as pd
import pytest

from baycon_core import Constraints

HOMES = ("home_own", "home_rent")


def flags(n_rows, **n_on):
    """Each column is on in so many rows, and no two in the same one."""
    ends = np.cumsum(list(n_on.values()))
    level = np.searchsorted(ends, np.arange(n_rows), side="right")
    return pd.DataFrame({name: (level == i).astype(int) for i, name in enumerate(n_on)})


def groups(table, **stated):
    inferred = Constraints(**stated).inferred(table)
    return inferred.one_hot, inferred.together


@pytest.mark.parametrize(
    ("table", "one_hot", "together"),
    [
        (flags(100, home_own=15, home_rent=20), {"home": HOMES}, ()),  # 15 * 20 / 100 = 3 meetings
        (flags(100, home_own=14, home_rent=20), {}, ()),
        (flags(100, own=20, rent=35), {}, (("own", "rent"),)),  # 7 meetings
        (flags(100, own=20, rent=34), {}, ()),
        (flags(10, own=3, rent=3, free=4), {}, (("own", "rent", "free"),)),
        (flags(9, own=3, rent=3, free=3), {}, ()),
        (flags(11, own=3, rent=3, free=4), {}, ()),
    ],
)
def test_flags_must_cover_every_row_or_miss_each_other_beyond_chance(table, one_hot, together):
    assert groups(table) == (one_hot, together)


@pytest.mark.parametrize(
    ("value", "dtype"), [(1, "int64"), (0.5, "float64"), (None, "float64"), (None, "boolean")]
)
def test_one_row_with_both_on_a_third_value_or_a_gap_ends_the_guess(value, dtype):
    table = flags(100, home_own=30, home_rent=30).astype(dtype)
    assert groups(table) == ({"home": HOMES}, ())
    table.loc[0, "home_rent"] = value
    assert groups(table) == ({}, ())


def test_a_constant_column_is_no_dummy():
    table = flags(100, home_own=30, home_rent=30).assign(home_known=1)
    assert groups(table) == ({"home": HOMES}, ())


@pytest.mark.parametrize(
    ("names", "prefix"),
    [
        (["home_type_own", "home_type_rent"], "home_type"),
        (["home_own_flat", "home_own_house", "home_rent"], "home"),
        (["home=own", "home=rent"], "home"),
        (["home[own]", "home[rent]"], "home"),
    ],
)
def test_a_group_is_as_large_as_it_can_be_and_has_the_longest_shared_name(names, prefix):
    table = flags(100, **dict.fromkeys(names, 30))
    assert groups(table) == ({prefix: tuple(names)}, ())


def test_two_features_side_by_side_are_kept_apart():
    home = flags(100, own=40, rent=40)
    job = flags(100, cook=40, clerk=40).sample(frac=1, random_state=0, ignore_index=True)
    table = home.join(job)
    assert groups(table) == ({}, (("own", "rent"), ("cook", "clerk")))
    named = home.add_prefix("is_home_").join(job.add_prefix("is_job_"))
    assert set(groups(named)[0]) == {"is_home", "is_job"}


@pytest.mark.parametrize(
    ("other", "stated"),
    [
        ("home", {}),
        ("age", {"actions": {"home": {"effects": {"age": 1}, "up_to": 3}}}),
        ("age", {"one_hot": {"home": ["age"]}}),
        ("age", {"immutable": ["home_own"]}),
    ],
)
def test_dummies_whose_name_is_taken_or_that_have_limits_change_together(other, stated):
    table = flags(100, home_own=30, home_rent=30)
    table[other] = np.arange(100) % 7
    assert groups(table, **stated)[1] == (HOMES,)


def test_stated_groups_are_not_guessed_again():
    table = flags(100, home_own=30, home_rent=30)
    assert Constraints(one_hot={"tenure": HOMES}).check(table) == []
    assert Constraints(together=[HOMES]).check(table) == []


def test_a_flag_and_its_opposite_are_one_guess():
    table = flags(100, home_own=50, home_rent=50)
    (sentence,) = Constraints().check(table)
    assert "are the dummies of one feature" in sentence
