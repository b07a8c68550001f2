"""What becomes of an alert that waits: when its search, its destination or its home changes."""

from datetime import UTC, datetime, time

import pytest

from doorstep.alerts.deliveries import delivery_page
from doorstep.alerts.destinations import (
    change_destination,
    list_destinations,
    pause_destination,
    resume_destination,
)
from doorstep.alerts.held import mark_property
from doorstep.alerts.searches import pause_search, remove_search, resume_search, set_time_zone
from doorstep.alerts.timing import Timing
from doorstep.model import UsageError
from doorstep.search.marks import set_mark
from doorstep.store.schema.history import listings
from tests.support.alerting import operator, see, send_due, subscribe, take_down
from tests.support.listings import make_listing, rows
from tests.support.server import Reply
from tests.support.telegram import TOKEN

CHAT = f"tgram://{TOKEN}/42"
QUIET = Timing(None, time(11), time(18))  # the clock starts at noon


def at(hour, day=2):
    return datetime(2026, 3, day, hour, tzinfo=UTC)


@pytest.fixture
def act(sender):
    """Calls a function as the operator, whose clock is UTC."""
    owner = operator(sender)

    def call(function, *arguments, **options):
        with sender.db.write() as connection:
            return function(connection, owner, *arguments, **options)

    call(set_time_zone, "UTC", sender.now())
    return call


@pytest.fixture
def standing(sender, act):
    def of_deliveries():
        items = reversed(act(delivery_page, sender.now()).items)
        return [
            (one.waits_for, one.waits_until) if one.waits_for else (one.status, one.error) for one in items
        ]

    return of_deliveries


def urls(receiver):
    return [body["url"] for body in receiver.bodies]


@pytest.mark.parametrize(("stop", "reason"), [(pause_search, "paused"), (remove_search, "deleted")])
async def test_stopping_a_search_cancels_what_no_other_search_wants(
    sender, clock, receiver, act, standing, stop, reason
):
    subscribe(sender, receiver.url, timing=QUIET)
    subscribe(sender, receiver.url, name="cheap", filters={"max_price": 999}, timing=Timing(time(20)))
    see(sender, make_listing(1, 1500), make_listing(2, 900))
    assert standing() == [("quiet_hours", at(18))] * 2
    act(stop, "mine", sender.now())
    assert standing() == [("cancelled", f"The search was {reason}."), ("digest", at(20))]
    clock.advance(hours=9)
    await send_due(sender)
    assert [(body["url"], body["search"]) for body in receiver.bodies] == [(make_listing(2).url, "cheap")]


async def test_a_resumed_search_tells_only_of_what_is_new_since(sender, clock, receiver, act):
    subscribe(sender, receiver.url)
    act(pause_search, "mine", sender.now())
    assert subscribe(sender, receiver.url, filters={"max_price": 5000}).paused
    see(sender, make_listing(1))
    see(sender, make_listing(2), then_plan=False)
    clock.advance(minutes=1)
    act(resume_search, "mine", sender.now())
    see(sender, make_listing(3))
    await send_due(sender)
    assert urls(receiver) == [make_listing(3).url]


async def test_changing_a_searchs_times_moves_what_is_held(sender, receiver, act, standing):
    subscribe(sender, receiver.url, timing=QUIET)
    see(sender, make_listing())
    for timing, wait in [
        (Timing(None, time(11), time(23)), ("quiet_hours", at(23))),
        (Timing(time(8)), ("digest", at(8, day=3))),
        (Timing(time(15)), ("digest", at(15))),
    ]:
        subscribe(sender, receiver.url, timing=timing)
        await send_due(sender)
        assert standing() == [wait]
    act(set_time_zone, "Africa/Lagos", sender.now())
    assert standing() == [("digest", at(14))]
    subscribe(sender, receiver.url)
    await send_due(sender)
    assert standing() == [("sent", None)]


async def test_changing_a_searchs_filters_or_destinations_cancels_what_no_longer_belongs(
    sender, clock, receiver
):
    subscribe(sender, f"{receiver.url}/kept", f"{receiver.url}/dropped", timing=QUIET)
    see(sender, make_listing(1, 1500), make_listing(2, 900))
    subscribe(sender, f"{receiver.url}/kept", filters={"max_price": 1000})
    clock.advance(days=1)
    await send_due(sender)
    assert [(path, body["url"]) for path, body in receiver.taken] == [("/kept", make_listing(2).url)]


async def test_a_hidden_home_sends_nothing_more(sender, clock, receiver, act, standing):
    subscribe(sender, receiver.url, timing=QUIET)
    first = see(sender, make_listing(1), make_listing(2), make_listing(3))
    one, two, _ = (row.property_id for row in sorted(rows(sender, listings), key=lambda row: row.url))
    act(mark_property, one, hidden=True)
    assert standing().count(("cancelled", "You have hidden this home.")) == 1
    act(set_mark, two, hidden=True)  # as when it is merged with a home that was hidden
    clock.advance(hours=7)
    see(sender, make_listing(1, 700))
    see(sender, make_listing(4, 600), same_property_as=first)
    await send_due(sender)
    assert (urls(receiver), len(standing())) == ([make_listing(3).url], 3)
    act(mark_property, one, hidden=False)
    clock.advance(minutes=1)
    see(sender, make_listing(1, 500))
    await send_due(sender)
    assert receiver.bodies[-1]["type"] == "price_drop"


async def test_a_paused_destination_holds_its_alerts_and_then_gets_a_digest(
    sender, clock, telegram, act, standing
):
    [chat] = subscribe(sender, CHAT).destination_ids
    see(sender, make_listing(1))
    act(pause_destination, chat)
    see(sender, make_listing(2))
    subscribe(sender, CHAT)  # adding it again does not resume it
    clock.advance(days=1)
    await send_due(sender)
    assert (telegram.posted, standing()) == ([], [("paused", None)] * 2)
    act(resume_destination, chat, sender.now())
    await send_due(sender)
    assert [len(post.links) for post in telegram.posted] == [2]


async def test_after_a_weekend_offline_what_is_still_true_goes_as_one_digest(
    sender, clock, telegram, standing
):
    subscribe(sender, CHAT, filters={"max_price": 2000})
    see(sender, make_listing(5, 1800), silent=True)
    telegram.interfere = lambda: Reply(status=502)
    clock.advance(minutes=1)
    let = see(sender, *(make_listing(n, 1500) for n in range(1, 5)), make_listing(5, 1600))
    for _ in range(24):
        await send_due(sender)
        clock.advance(hours=3)
    await send_due(sender)
    assert {reason for reason, _ in standing()} == {"retry"}
    take_down(sender, let)
    see(sender, make_listing(2, 2500), make_listing(3, 1550), make_listing(5, 1800))
    telegram.interfere = lambda: None
    clock.advance(minutes=5)
    await send_due(sender)
    [post] = telegram.posted
    assert set(post.links) == {make_listing(3).url, make_listing(4).url}
    assert "1,550" in post.text
    assert [error for status, error in standing() if status == "cancelled"] == [
        "The home has left the market.",
        *["Its price has gone up since."] * 2,
    ]


async def test_a_mended_address_gets_what_the_old_one_missed(sender, receiver, act):
    [hook] = subscribe(sender, receiver.on("/old", Reply(status=410))).destination_ids
    for number in (1, 2):
        see(sender, make_listing(number))
        await send_due(sender)
    mended = act(change_destination, hook, sender.now(), url=f"{receiver.url}/new", trusted=True)
    await send_due(sender)
    assert (mended.status, [path for path, _ in receiver.taken]) == ("active", ["/new"] * 2)


def test_destinations_are_told_apart_and_named(sender, act):
    first, second = subscribe(sender, "https://hooks.example/a", "https://hooks.example/b").destination_ids
    subscribe(sender, "https://hooks.example/a", "https://hooks.example/b")
    plain = ["Webhook at hooks.example", f"Webhook at hooks.example #{second}"]
    assert [one.label for one in act(list_destinations)] == plain
    assert act(change_destination, first, sender.now(), name=" My\nphone ").label == "My phone"
    for wrong in (
        {"name": "My phone"},
        {"name": "x" * 81},
        {"url": "https://hooks.example/a"},
        {"url": "http://127.0.0.1:9/private"},
        {"url": f"{CHAT}/43"},
    ):
        with pytest.raises(UsageError):
            act(change_destination, second, sender.now(), **wrong)
    act(change_destination, first, sender.now(), name="")
    assert [one.label for one in act(list_destinations)] == plain
