"""The second alert of a doubtful pair."""

import pytest
from apprise import Apprise

from doorstep.channels.apprise import _quietly
from tests.support.alerting import plan, send_due, subscribe
from tests.support.discord import HOOK_TOKEN
from tests.support.listings import store
from tests.support.marks import sqlite_only
from tests.support.properties import flat
from tests.support.telegram import TOKEN

ROUND = {"neighbourhood": "Voorhof", "title": "Canal flat"}  # a district and round figures leave a doubt


async def tell(sender, clock, *listings):
    store(sender, *listings)
    plan(sender)
    for _ in listings:
        clock.advance(minutes=1)
        await send_due(sender)


@pytest.mark.parametrize("together", [False, True], ids=["in turn", "planned together"])
async def test_it_names_the_first_and_makes_no_sound(sender, clock, telegram, discord, receiver, together):
    subscribe(sender, f"tgram://{TOKEN}/42", f"discord://77/{HOOK_TOKEN}", receiver.url)
    pair = [flat("a", **ROUND), flat("b", **ROUND)]
    for listings in [pair] if together else [pair[:1], pair[1:]]:
        await tell(sender, clock, *listings)
    first, second = receiver.bodies
    assert "Probably" not in first["text"] and "probably_same_as" not in first
    assert "Probably the same as “Canal flat” on a, €1,500 a month." in second["text"]
    assert second["probably_same_as"] == {"id": 1, "url": "https://a.example/flat/1"}
    assert (
        [post.quiet for post in telegram.posted] == [post.quiet for post in discord.posted] == [False, True]
    )


@sqlite_only
async def test_a_twin_that_was_never_told_does_not_hush_it(sender, clock, telegram):
    subscribe(sender, f"tgram://{TOKEN}/42")
    store(sender, flat("a", **ROUND), silent=True)
    await tell(sender, clock, flat("b", **ROUND))
    assert [(post.quiet, "Probably" in post.text) for post in telegram.posted] == [(False, False)]


@pytest.mark.parametrize(
    ("url", "low"),
    [
        ("ntfy://host.example/topic?priority=high", "low"),
        ("gotify://host.example/token", 0),
        ("pover://user@token", -2),
    ],
)
def test_services_with_a_priority_are_given_a_low_one(url, low):
    assert Apprise.instantiate(_quietly(url)).priority == low
