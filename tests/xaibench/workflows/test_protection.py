"""Which columns count as personal traits, and how a row is kept in its group."""

import numpy as np
import pandas as pd
import pytest

from xaibench.config.constraints import RecourseSpec
from xaibench.workflows.groups import group_starts
from xaibench.workflows.protection import protecting, within_groups

TRAITS = (
    "sex, SEX, applicantGender, ethnicity, Ethnic_Group, religion, nationality, citizenship, native-country, "
    "foreign_worker, birth_year, BirthDate, birth place, year_of_birth, date_of_birth, place_of_birth, "
    "country_of_birth, marital-status, MARRIAGE, is_married, personal_status, disability, race, "
    "derived_race, race_White, race_Black, race_Asian, race_Other, race_Amer-Indian, relationship, "
    "male, Female, foreign, age, AGE, applicant_age, BorrowerAge, client_age, Customer_Age, "
    "patient_age, person_age, age_years, age_in_years, Age (yrs), age_group, age_band"
)
NO_TRAITS = (
    "Essex, sextant, wage, agent, account_age, age_of_car, customer_age_of_account, trace, race_time, "
    "last_horse_race, relationship_months, bank_relationship, foreign_payments, male_staff, country, "
    "birth_rate"
)


def test_a_personal_trait_is_known_by_its_name_and_a_name_that_resembles_one_is_not():
    traits, others = TRAITS.split(", "), NO_TRAITS.split(", ")
    spec, _ = protecting(RecourseSpec(), traits + others, [])
    assert spec.protected == traits


@pytest.mark.parametrize(
    ("stated", "protected"),
    [
        ({"infer": False}, []),
        ({"only": ["income"]}, []),
        ({"only": []}, []),
        ({"increase_only": ["age"]}, ["sex"]),
        ({"cost": {"weights": {"age": 2}}}, ["sex"]),
        ({"protected": ["income", "age"]}, ["income", "age", "sex"]),
    ],
)
def test_what_is_stated_overrules_the_guess_of_a_trait(stated, protected):
    spec, _ = protecting(RecourseSpec(**stated), ["age", "sex", "income"], [])
    assert spec.protected == protected


def test_each_column_gets_one_sentence_and_a_group_that_is_no_feature_gets_none():
    stated = RecourseSpec(protected=["town"], derived={"left": "income - 1"})
    columns = ["sex", "age", "town", "left", "income"]
    spec, sentences = protecting(stated, columns, ["sex", "town", "left", "branch"])
    assert spec.protected == ["town", "sex", "age"]
    assert sentences == [
        "`sex` is protected, since a change of group is no recourse.",
        "`left` stays within its group, since a change of group is no recourse.",
        "`age` is a personal trait, so it is protected.",
    ]


def limits_on(*columns):
    return {
        "only": list(columns),
        "increase_only": list(columns),
        "decrease_only": list(columns),
        "ranges": dict.fromkeys(columns, (0, 9)),
        "allowed": {name: [1, 2] for name in columns},
        "steps": dict.fromkeys(columns, 2),
        "max_change": dict.fromkeys(columns, 3),
    }


def test_a_compared_column_loses_its_freedoms_and_keeps_its_description():
    described = {"special": {"tenure": [-9]}, "labels": {"tenure": {"name": "years with us"}}}
    stated = RecourseSpec(**limits_on("tenure", "income"), **described)
    spec, _ = protecting(stated, ["tenure", "income"], ["tenure"])
    assert spec == RecourseSpec(**limits_on("income"), **described, protected=["tenure"])


def rules_by_rows(rows, starts, rules=()):
    parts = within_groups(RecourseSpec(rules=list(rules)), pd.DataFrame(rows), starts)
    return {tuple(part.index): spec.rules for part, spec in parts}


def test_a_row_is_held_between_the_two_edges_of_its_own_band():
    rows = {"months": [9, 10, 19, 20, 35, np.nan]}
    assert rules_by_rows(rows, {"months": [10, 20, 30]}, ["debt < 5"]) == {
        (0,): ["debt < 5", "`months` < 10"],
        (1, 2): ["debt < 5", "`months` >= 10", "`months` < 20"],
        (3,): ["debt < 5", "`months` >= 20", "`months` < 30"],
        (4,): ["debt < 5", "`months` >= 30"],
        (5,): ["debt < 5"],
    }


def test_a_row_is_held_in_its_band_of_each_column():
    rows = {"months": [1, 1, 12], "left": [0, 7, 7]}
    assert rules_by_rows(rows, {"months": [10], "left": [5]}) == {
        (0,): ["`months` < 10", "`left` < 5"],
        (1,): ["`months` < 10", "`left` >= 5"],
        (2,): ["`months` >= 10", "`left` >= 5"],
    }


def test_no_rows_are_still_one_part():
    assert rules_by_rows({"months": np.array([])}, {"months": [10]}) == {(): []}


def test_groups_begin_at_the_given_edges_or_at_their_least_values():
    columns = pd.DataFrame({"given": range(16), "many": range(16), "few": [7, 1, 3, 3] * 4, "text": "a"})
    starts = group_starts(columns, ["given:9.5,2", "many", "few", "text"])
    assert starts == {"given": [2, 9.5], "many": [4, 8, 12], "few": [3, 7]}
