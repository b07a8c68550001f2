from datetime import UTC, datetime
from random import Random

import pytest

from doorstep.exports.calendar import viewing_file
from doorstep.history.properties import move_listings
from doorstep.model import UsageError
from doorstep.search.applications import applications_of, set_application
from doorstep.search.letters import letter_for, save_letter
from doorstep.search.marks import set_mark
from doorstep.search.properties import get_property
from tests.support.alerting import member, see, take_down
from tests.support.listings import make_listing
from tests.support.marks import sqlite_only

NOON = datetime(2027, 3, 4, 12, tzinfo=UTC)


def statuses(connection, user_id):
    return {
        status: [one.facts["id"] for one in group]
        for status, group in applications_of(connection, user_id).items()
    }


def test_the_furthest_status_follows_a_merge_and_can_then_be_changed(installation):
    ada, bob = member(installation), member(installation)
    see(installation, make_listing("a"))
    second = see(installation, make_listing("b", 1400, source="other"))
    with installation.db.write() as db:
        set_application(db, ada, 2, "viewing", NOON)
        set_application(db, ada, 1, "interested")
        move_listings(db, {second: 1})

        assert (statuses(db, ada), statuses(db, bob)) == ({"viewing": [1]}, {})
        assert set_mark(db, ada, 2, favourite=True).viewing_at == NOON
        assert set_application(db, ada, 2, "applied", NOON).viewing_at is None
        assert statuses(db, ada) == {"applied": [1]}
        assert set_application(db, ada, 1, None).favourite
        assert statuses(db, ada) == {}


@sqlite_only
def test_a_cut_since_applying_and_a_removal_are_noted(installation, clock):
    ada = member(installation)
    see(installation, make_listing("a", 300, price_period="week"))
    gone = see(installation, make_listing("b"))
    with installation.db.write() as db:
        set_application(db, ada, 1, "interested")
        set_application(db, ada, 2, "applied")
    clock.advance(days=2)
    see(installation, make_listing("a", 280, price_period="week"))
    take_down(installation, gone)
    with installation.db.write() as db:
        set_application(db, ada, 1, "applied")
        found = applications_of(db, ada)["applied"]

    assert [(one.cut_from and round(one.cut_from), one.is_gone) for one in found] == [
        (300, False),
        (None, True),
    ]


@sqlite_only
def test_a_letter_is_filled_in_once_and_says_what_it_lacks(installation):
    ada = member(installation)
    see(installation, make_listing(address="{url}\nKade 1"))
    with installation.db.write() as db:
        assert letter_for(db, ada, get_property(db, 1)) is None
        save_letter(db, ada, "Dear {agent|Sir or Madam},\r\n{ Address } at {price} {reference}.")
        with pytest.raises(UsageError, match=r"no field \{adress\}"):
            save_letter(db, ada, "{adress}")

        filled = letter_for(db, ada, get_property(db, 1))
    assert filled == ("Dear Sir or Madam,\n{url} Kade 1 at €1,500.", ["reference"])


def test_any_title_stays_one_folded_value_in_a_calendar_file():
    dice, pieces = Random(1), ["é", "🏠", ",", ";", "\\", "\r\nEND:VEVENT\r\n", "flat "]
    for _ in range(50):
        title = "".join(dice.choices(pieces, k=40))
        content = viewing_file("k", NOON, NOON, title=title, place="a, b", url=None)

        assert all(len(line) <= 75 and line.decode() for line in content.split(b"\r\n")[:-1])
        lines = content.decode().replace("\r\n ", "").split("\r\n")
        assert lines.count("END:VEVENT") == 1
        assert {"DTSTART:20270304T120000Z", r"LOCATION:a\, b"} <= set(lines)
