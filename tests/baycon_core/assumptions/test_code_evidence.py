"""How much a column must show before one of its values is taken for a code."""

import numpy as np
import pandas as pd
import pytest

from baycon_core import Constraints


def ten_each(*values):
    return dict.fromkeys(values, 10)


def up_to(last):
    return ten_each(*range(last + 1))


def table_of(counts):
    return pd.DataFrame({"a": np.repeat(list(counts), list(counts.values()))})


def codes_in(table, **stated):
    special = Constraints(**stated).inferred(table).special
    return list(special.get("a", ()))


NINES = {
    "in three rows": (up_to(20) | {99: 3}, [99]),
    "in two rows": (up_to(20) | {99: 2}, []),
    "once, but far off": (up_to(20) | {999: 1}, [999]),
    "once, with eight digits": (up_to(20) | {99999999: 1}, [99999999]),
    "four steps away": (up_to(95) | {99: 10}, [99]),
    "three steps away": (up_to(96) | {99: 10}, []),
    "the whole range away": (ten_each(1, 2, 3, 5, 9), [9]),
    "less than the range away": (ten_each(0, 2, 3, 5, 9), []),
    "after values that thin out": (up_to(50) | ten_each(70, 71, 72, 99), []),
    "after an early wide step": (ten_each(0, 50, 51, 52, 53, 99), [99]),
    "after round prices": (ten_each(10, 20, 30, 40, 99), [99]),
    "after prices that end in 9": (ten_each(9, 19, 29, 39, 99), []),
    "far from prices that end in 9": (ten_each(9, 19, 29, 39, 9999), [9999]),
    "as a count's thin tail": (up_to(4) | {9: 9}, []),
    "as common as the last count": (up_to(4) | {9: 10}, [9]),
    "five of them": (up_to(20) | ten_each(995, 996, 997, 998, 999), [995, 996, 997, 998, 999]),
    "beside another far value": (up_to(20) | ten_each(990, 999), []),
    "as one of two values": (ten_each(0, 999), []),
    "sevens and eights": (up_to(200) | ten_each(777, 888), [777, 888]),
    "only two sevens": (up_to(20) | {77: 10}, []),
    "below an infinity": (up_to(20) | {99: 10, np.inf: 1}, [99]),
}


@pytest.mark.parametrize(("counts", "codes"), NINES.values(), ids=NINES)
def test_a_usual_code_must_stand_apart_from_the_quantities(counts, codes):
    assert codes_in(table_of(counts)) == codes


OTHERS = {
    "ten ranges away": (up_to(10) | {110: 3}, [110]),
    "a little nearer": (up_to(10) | {109: 3}, []),
    "in two rows": (up_to(10) | {110: 2}, []),
    "beyond a short scale": (up_to(9) | {500: 3}, []),
    "two of them": (up_to(20) | {500: 3, 600: 3}, []),
    "a zero far below": (ten_each(0, *range(5000, 5020)), []),
}


@pytest.mark.parametrize(("counts", "codes"), OTHERS.values(), ids=OTHERS)
def test_any_other_code_is_alone_repeated_and_far_from_a_long_scale(counts, codes):
    assert codes_in(table_of(counts)) == codes


NEGATIVE = {
    "in three rows": (up_to(20) | {-3: 3}, [-3]),
    "in two rows": (up_to(20) | {-3: 2}, []),
    "a fraction": (up_to(20) | {-2.5: 10}, []),
    "five of them": (up_to(20) | ten_each(*range(-14, -9)), [-14, -13, -12, -11, -10]),
    "six of them": (up_to(20) | ten_each(*range(-15, -9)), []),
    "a single loss": (up_to(20) | {-20: 1, -3: 10}, []),
    "a repeated large code": (up_to(20) | {-20: 2, -3: 10}, [-20, -3]),
    "a rare small code": (up_to(20) | {-8: 1, -7: 10}, [-8, -7]),
    "beside one amount": (ten_each(-3, 0), []),
    "the tail below a peak": (up_to(20) | {10: 30, -2: 5}, []),
    "below no real peak": (up_to(20) | {10: 29, -2: 5}, [-2]),
    "too far for a tail": (up_to(20) | {10: 30, -4: 5}, [-4]),
    "too common for a tail": (up_to(20) | {10: 30, -2: 31}, [-2]),
    "a scale without its middle": (ten_each(-2, -1, 1, 2), []),
    "a scale of three": (ten_each(-2, 1, 2), []),
    "further out than any amount": (ten_each(-5, 0, 1), [-5]),
    "below three amounts": (ten_each(-2, 0, 1, 2), [-2]),
    "a spike below a short scale": (up_to(9) | {-1: 40}, []),
    "a spike below a long scale": (up_to(10) | {-1: 40}, [-1]),
    "too low a spike": (up_to(10) | {-1: 29}, []),
    "below a pile at zero": (up_to(20) | {0: 30, -1: 10}, [-1]),
    "below too low a pile": (up_to(20) | {0: 30, -1: 11}, []),
    "below the second highest pile": (up_to(20) | {0: 30, 15: 31, -1: 10}, []),
    "two below a pile": (up_to(30) | {0: 30, -1: 10, -2: 10}, []),
}


@pytest.mark.parametrize(("counts", "codes"), NEGATIVE.values(), ids=NEGATIVE)
def test_negative_codes_are_told_from_losses_tails_and_scales(counts, codes):
    assert codes_in(table_of(counts)) == codes


@pytest.mark.parametrize("dtype", [object, "category", "string"])
def test_a_word_for_missing_is_the_whole_level_in_any_case(dtype):
    levels = ["nanny", " Unknown ", "N/A", "missing link", None, "none"]
    table = pd.DataFrame({"a": levels * 3}, dtype=dtype)
    assert codes_in(table) == [" Unknown ", "N/A"]


def test_a_word_for_missing_is_found_among_levels_that_are_no_text():
    table = pd.DataFrame({"a": [1, True, "?", 2.5] * 3})
    assert codes_in(table) == ["?"]


@pytest.mark.parametrize(
    ("stated", "codes"),
    [
        ({"allowed": {"a": [3, 999]}}, [-9]),
        ({"allowed": {"a": [3]}}, [-9, 999]),
        ({"ranges": {"a": (None, 999)}}, [-9]),
        ({"ranges": {"a": (-9, None)}}, [999]),
        ({"special": {"a": [5]}}, [5]),
        ({"derived": {"a": "2 * b"}}, []),
        ({"actions": {"wait": {"effects": {"a": 1}, "up_to": 3}}}, [-9, 999]),
    ],
)
def test_a_statement_overrules_only_the_codes_that_it_bears_on(stated, codes):
    table = table_of(up_to(20) | ten_each(-9, 999))
    assert codes_in(table, **stated) == codes


@pytest.mark.parametrize("stated", [{"categorical": ["a"]}, {"ordered": {"a": [0, 1, 2, 99]}}])
def test_the_numbers_of_a_stated_category_are_no_codes(stated):
    table = table_of(ten_each(0, 1, 2, 99))
    assert len(Constraints().check(table)) == 1
    assert Constraints().check(table, **stated) == []


def test_columns_with_different_codes_get_a_sentence_each():
    table = table_of(up_to(20) | {999: 10})
    other = table_of(up_to(20) | {-9: 10})
    table["b"] = np.random.default_rng(0).permutation(other.a)
    first, second = Constraints().check(table)
    assert first.startswith("999 in `a` is a code")
    assert second.startswith("-9 in `b` is a code")
