"""`search`, `searches` and `destinations`, through the real argument parser."""

from decimal import Decimal

import pytest
import typer
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

from doorstep.alerts.searches import list_searches
from doorstep.cli import destinations, searches
from doorstep.model import UsageError
from doorstep.search.filters import Filters
from doorstep.search.values import read_amount
from tests.support.alerting import NOWHERE, operator, see
from tests.support.listings import make_listing
from tests.support.marks import sqlite_only
from tests.support.server import Reply
from tests.support.telegram import TOKEN, Telegram
from tests.support.threads import in_thread
from tests.support.webhooks import Receiver, is_signed

app = typer.Typer()
app.add_typer(searches.app)
app.add_typer(destinations.app)


def run(line, *more, status=0):
    result = CliRunner().invoke(app, [*line.split(), *more], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def saved(installation):
    owner = operator(installation)
    with installation.db.read() as connection:
        return list_searches(connection, owner)


@sqlite_only
def test_every_filter_has_an_option(installation):
    options = """--transaction rent --min-price 1.000 --max-price 1,5k
        --min-price-per-m2 10 --max-price-per-m2 30.5
        --max-monthly-cost 1,700 --currency eur --per month --min-bedrooms 0 --max-bedrooms 3 --min-rooms 2
        --max-rooms 4 --min-area 40 --max-area 90 --type studio,home --unfurnished --available-from 2026-04-01
        --available-by 2026-05-01 --attribute floor>=2 --place amsterdam --near 52.37,4.89 --radius 3
        --polygon 52,4;53,4;53,5 --source funda --with balcony --without students --strict
        --min-over-estimate -40 --max-over-estimate -7,5%"""
    run(f"searches add all --notify {NOWHERE} {options}")
    asked = saved(installation)[0].filters.to_json()
    assert len(asked) == options.count("--") - 1  # --radius is part of `near`
    assert (asked["min_price"], asked["max_price"], asked["max_monthly_cost"]) == (1000, 1500, 1700)
    assert (asked["places"], asked["property_types"]) == (["nl/amsterdam"], ["studio", "apartment", "house"])
    assert (asked["min_over_estimate"], asked["max_over_estimate"]) == (-40, -7.5)
    assert (asked["near"], asked["furnished"]) == ([52.37, 4.89, 3], False)


@given(st.integers(0, 10**11), st.sampled_from([",.", ".,", " ,"]))
def test_an_amount_is_read_however_its_digits_are_grouped(cents, marks):
    amount = Decimal(cents) / 100
    for text in (f"{amount:,.2f}", f"{amount:,.2f}".removesuffix(".00")):
        assert read_amount(text.translate(str.maketrans(",.", marks))) == amount


@sqlite_only
def test_search_shows_what_is_on_offer_and_what_is_unknown(installation):
    see(
        installation,
        make_listing(1, 1200, title="Small [red]flat", bedrooms=2),
        make_listing(2, 1100),
        make_listing(3, 2000),
    )
    see(installation, make_listing(4, 900, availability="gone"))
    shown = run("search --max-price 1500 --min-bedrooms 2 --sort price")
    in_order = ["Small [red]flat", "Possible", "€1,100", "Not known: bedrooms"]
    assert sorted(in_order, key=shown.index) == in_order
    assert "2 of 2 shown: 1 sure, 1 possible." in shown
    assert "1 of 1 shown" in run("search --min-bedrooms 2 --strict")


@sqlite_only
def test_searches_are_added_listed_and_removed(installation):
    see(installation, make_listing())
    with pytest.raises(UsageError, match="--notify"):
        run("searches add flat")
    choices = "--on new,price-drop --min-drop 5% --digest 8:00 --quiet 22-0:30 --time-zone Europe/Helsinki"
    assert "no healthy feed" in run(f"searches add flat --max-price 1500 --notify {NOWHERE} {choices}")
    run("searches add that-one --follow 1 --notify 1")
    listed = run("searches list")
    for words in ("max price: 1500", "price drop of 5%", "daily at 08:00", "quiet 22:00-00:30", "property 1"):
        assert words in listed
    assert "never-sent-to" not in listed
    run("searches remove flat")
    assert [(one.name, one.filters) for one in saved(installation)] == [("that-one", Filters())]


@sqlite_only
@pytest.mark.parametrize(
    "options",
    [
        "--quiet 22:00",
        "--digest 8pm",
        "--on sold",
        "--follow 9",
        "--time-zone Mars",
        "--radius 2",
        "--place Qxz",
    ],
)
def test_a_search_that_makes_no_sense_saves_nothing(installation, options):
    with pytest.raises(UsageError):
        run(f"searches add flat --notify {NOWHERE} {options}")
    assert saved(installation) == []
    assert "no destinations" in run("destinations list")


@sqlite_only
def test_telegram_is_added_by_its_token_alone_and_tested(installation, monkeypatch):
    with in_thread(Telegram()) as telegram:
        monkeypatch.setenv("DOORSTEP_ALERTS__TELEGRAM_URL", telegram.url)
        telegram.writers = [{"id": 42, "first_name": "Ada"}]
        said = run(f"destinations add tgram://{TOKEN}") + run("destinations test")
        telegram.blocked.add("42")
        said += run("destinations test 1", status=1) + run("destinations list")
    assert [post.chat for post in telegram.posted] == ["42"]
    assert "Telegram chat 42: sent" in said and "is blocked" in said and "secret" not in said
    run("destinations remove 1")
    assert "no destinations" in run("destinations list")


@sqlite_only
def test_a_failed_delivery_is_shown_and_sent_again(make_installation, monkeypatch):
    monkeypatch.setenv("DOORSTEP_ALERTS__ATTEMPTS", "1")
    with in_thread(Receiver()) as receiver:
        receiver.interfere = iter([Reply(status=500), None]).__next__
        run(f"searches add flat --notify {receiver.url}")
        see(make_installation(), make_listing(title="Canal flat"))
        run("destinations retry")
        failed = run("destinations history --failed")
        assert "Canal flat" in failed and "answered 500" in failed
        assert "tried again: 1" in run("destinations retry 1")
    assert "sent" in run("destinations history")
    assert is_signed(receiver.received[-1], run("destinations secret 1").strip())


@sqlite_only
def test_searches_and_destinations_are_paused_resumed_and_edited(make_installation):
    installation = make_installation()
    with in_thread(Receiver()) as receiver:
        run(f"destinations add {receiver.url}/old --name Phone")
        run("searches add flat")
        run("searches pause flat")
        assert "paused" in run("searches list")
        see(installation, make_listing(1))
        run("searches resume flat")
        run("destinations pause 1")
        see(installation, make_listing(2))
        assert "Waits until its destination is resumed" in run("destinations history")
        assert "Laptop" in run(f"destinations edit 1 --name Laptop --url {receiver.url}/new")
        assert "Laptop (paused)" in run("searches list")
        run("destinations resume 1")
    assert [(path, body["url"]) for path, body in receiver.taken] == [("/new", make_listing(2).url)]
