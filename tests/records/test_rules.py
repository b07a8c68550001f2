"""Rules as text, and as the controls of the dashboard's builder."""

from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from doorstep.model import UsageError
from doorstep.records.lists.builder import controls_for, rule_from
from doorstep.records.lists.conditions import holds
from doorstep.records.lists.rules import parts_of, read_rule, write_rule
from doorstep.records.public_bodies import is_public_body
from tests.support.clock import Clock


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("", "nothing more where it needs one of absentee"),
        ("absentee foreclosure", "'foreclosure' where it needs 'and' or 'or'"),
        ("(absentee", "where it needs '\\)'"),
        ("value > lots", "'lots' where it needs a number"),
        ("lien within 3 moons", "'moons' where it needs 'day'"),
        ("land use = castle", "'castle' where it needs 'house' or 'multi_family'"),
        ("years owned > 2.5", "'2.5' where it needs a whole number"),
        ("last sale date < 2005-02-30", "where it needs a date, such as"),
        ("column zoning > high", "'high' where it needs a number"),
        ("(" * 50, "nested 20 deep"),
    ],
)
def test_a_bad_rule_says_what_is_wrong(rule, message):
    with pytest.raises(UsageError, match=message):
        read_rule(rule)


WORDS = "and|or|not|(|)|absentee|lien|within|999999|years|value|>|=|zip|at least|days on market|'|over|9m"
WORDS += '|column|contains|""|years owned|lot size|acres|land use|house|kinds|last sale date|2005-01-01'


@settings(max_examples=200)
@given(st.lists(st.sampled_from(WORDS.split("|")), max_size=6))
def test_any_words_are_a_rule_or_a_usage_error(words):
    with suppress(UsageError):
        assert "parcels" in str(holds(read_rule(" ".join(words)), Clock()()))


CONDITIONS = st.sampled_from(
    [
        *(
            "absentee",
            "public body",
            "company owner",
            "lien",
            "probate",
            "signal",
            "lien within 1 year over 5.5k",
        ),
        *("at least 2 liens including closed", "at least 2 kinds", "value >= 1m", "value <= 5", "value > 5"),
        *(
            "lot size >= 0.25 acres",
            "land use = house",
            "land use = multi family",
            "last sale date < 2005-01-01",
        ),
        *("zip = 04510", 'town = "St. Elm, East"', "town = Elm", 'column "A b" = "007"'),
        "column a >= 2.50",
    ]
)
RULES = st.recursive(
    CONDITIONS,
    lambda inner: (
        inner.map("not ({})".format)
        | st.builds(
            str.join, st.sampled_from([") and (", ") or ("]), st.lists(inner, min_size=2, max_size=4)
        ).map("({})".format)
    ),
    max_leaves=8,
)


@settings(max_examples=200)
@given(RULES)
def test_a_rule_survives_being_written_and_being_shown_as_controls(text):
    rule = read_rule(text)
    assert read_rule(write_rule(rule)) == rule
    assert set(parts_of(read_rule(rule_from(controls_for(text))))) == set(parts_of(rule))


def test_controls_become_words_and_come_back_as_controls():
    controls = {
        "owner": ["absentee", "not public body"],
        "kind": ["lien", "probate"],
        "within": ["90"],
        "value_to": [" $150,000 "],
        "lot_size_from": ["2acres"],
        "year_built_from": [""],
        "zip": ["45406 45410"],
        "rule": ["listed or price cut"],
    }
    rule = rule_from(controls)
    assert rule == (
        "absentee and not public body and (lien within 90 days or probate within 90 days) "
        "and value <= 150000 and lot size >= 87120 and (zip = 45406 or zip = 45410) and (listed or price cut)"
    )
    again = controls_for(rule)
    assert [again[name] for name in ("owner", "kind", "rule")] == [
        controls[name] for name in ("owner", "kind", "rule")
    ]
    with pytest.raises(UsageError, match="Value needs a number, and '1 or listed' is none"):
        rule_from({"value_to": ["1 or listed"]})


def test_public_bodies_are_told_from_businesses_that_sound_like_them():
    public = (
        "CITY OF ELM|ELM GROVE CITY OF|Secretary of H.U.D.|ELM COUNTY|ELM HOUSING AUTHORITY"
        "|ELM LOCAL SCHOOLS"
        "|FEDERAL NATIONAL MORTGAGE ASSOC|UNITED STATES OF AMERICA|ELM COUNTY LAND BANK|BOARD OF EDUCATION"
    )
    private = (
        "ELM CITY HOMES LLC|FARMERS STATE BANK OF ELM|ELM FEDERAL SAVINGS BANK|SAMPLE BANK USA|HUDSON ADA"
        "|ESTATE OF ADA ARKWELL|SPORTS AUTHORITY INC|BOARD OF MANAGERS OF ELM CONDO|COUNTY LINE FARMS"
    )
    names = [*public.split("|"), *private.split("|")]
    assert [name for name in names if is_public_body(name)] == public.split("|")
    assert (is_public_body("ELM", "ELM HOUSING AUTHORITY"), is_public_body(None, None)) == (True, None)
