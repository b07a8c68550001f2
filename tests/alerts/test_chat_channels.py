"""Telegram and Discord, against stand-ins that enforce their limits."""

import json
import logging

import pytest

from doorstep.alerts.destinations import add_destination, complete_url
from doorstep.model import UsageError
from doorstep.net import open_client
from doorstep.store.schema.alerts import deliveries, destinations
from tests.support import discord as discord_api
from tests.support import telegram as telegram_api
from tests.support.alerting import operator, see, send_due, subscribe
from tests.support.discord import BOT_TOKEN, HOOK_TOKEN
from tests.support.listings import make_listing, rows
from tests.support.marks import sqlite_only
from tests.support.server import Reply
from tests.support.telegram import TOKEN

pytestmark = sqlite_only

CHAT, HOOK, DIRECT = f"tgram://{TOKEN}/42", f"discord://77/{HOOK_TOKEN}", f"discord-dm://{BOT_TOKEN}/5"
FLAT = {"title": "Canal flat", "area_m2": 62, "bedrooms": 2, "city": "Delft", "country": "NL"}
MARKUP = "<b>5 < 6 & *more*</b><br> @everyone [x](https://evil.example) &nbsp;"


async def send_for(installation, clock, seconds, step=1.0):
    for _ in range(int(seconds / step)):
        await send_due(installation)
        clock.advance(seconds=step)


async def test_a_message_has_the_facts_a_photo_and_a_link_to_each_portal(sender, telegram, discord):
    subscribe(sender, CHAT, HOOK, filters={"furnished": True})
    first = see(sender, make_listing(1, photos=["https://img.example/1.jpg"], **FLAT))
    see(sender, make_listing(7, source="other"), same_property_as=first)
    await send_due(sender)
    [post], [[embed]] = telegram.posted, [post.embeds for post in discord.posted]
    facts = "€1,500 a month · 62 m², 2 bedrooms · Delft\nNot known: furnishing."
    assert post.text == f"New: Canal flat\n{facts}\nportal · other"
    assert post.links == ["https://portal.example/flat/1", "https://other.example/flat/7"]
    assert post.photo == embed["image"]["url"] == "https://img.example/1.jpg"
    assert embed["description"] == f"{facts}\n[portal]({post.links[0]}) · [other]({post.links[1]})"


async def test_a_photo_that_telegram_cannot_fetch_is_left_out(sender, telegram):
    subscribe(sender, CHAT)
    see(sender, make_listing(photos=["https://img.example/broken.jpg"], **FLAT))
    await send_due(sender)
    assert [(post.photo, post.text[:15]) for post in telegram.posted] == [(None, "New: Canal flat")]


async def test_markup_and_mentions_arrive_as_text(sender, telegram, discord):
    subscribe(sender, CHAT, HOOK)
    see(sender, make_listing(title=MARKUP, url='https://portal.example/a"><b>_(1)?x=1&y=2'))
    await send_due(sender)
    [post], [said] = telegram.posted, discord.posted
    assert MARKUP in post.text.replace("\u200b", "") and "@everyone" not in post.text
    assert post.links == ["https://portal.example/a%22%3E%3Cb%3E_(1)?x=1&y=2"]
    assert not said.may_ping
    assert r"\*more\*" in said.embeds[0]["title"] and r"\[x\]" in said.embeds[0]["title"]
    assert said.embeds[0]["description"].endswith("_%281%29?x=1&y=2)")


@pytest.mark.parametrize("count", [1, 10])
@pytest.mark.parametrize("filler", ["&", "🏠", "*", "@a"])
async def test_the_longest_texts_fit(sender, telegram, discord, count, filler):
    subscribe(sender, CHAT, HOOK, filters={"attributes": [f"{n}{'x' * 150}" for n in range(5)]})
    text = filler * 5000
    for number in range(count):
        first = see(
            sender, make_listing(number, title=text, address=text, photos=["https://img.example/1.jpg"])
        )
        long_links = (
            make_listing(number, source=f"{n}{filler * 60}", url=f"https://{n}.example/{'x' * 1900}")
            for n in range(11)
        )
        see(sender, *long_links, same_property_as=first)
    await send_due(sender)
    assert {row.status for row in rows(sender, deliveries)} == {"sent"}
    assert (len(telegram.posted), len(discord.posted[0].embeds)) == (1, count)


async def test_each_service_is_paced_so_that_it_never_objects(make_sender, clock, telegram, discord):
    installation = make_sender(digest_over=100)
    subscribe(installation, CHAT, f"tgram://{TOKEN}/-100", HOOK)
    see(installation, *(make_listing(n) for n in range(7)))
    await send_for(installation, clock, 7)
    chats = [post.chat for post in telegram.posted]
    assert (chats.count("42"), chats.count("-100"), len(discord.posted)) == (7, 3, 7)
    assert telegram.floods == discord.floods == 0


async def test_a_retry_delay_is_honoured_and_costs_no_attempt(sender, clock, telegram, discord):
    telegram.interfere = iter([telegram_api.too_many(30), None]).__next__
    discord.interfere = iter([discord_api.too_many(29.5), None]).__next__
    subscribe(sender, CHAT, HOOK)
    see(sender, make_listing())
    await send_for(sender, clock, 30, step=10)
    assert len(telegram.received) == len(discord.received) == 1
    await send_due(sender)
    assert [(row.status, row.attempts) for row in rows(sender, deliveries)] == [("sent", 1)] * 2


async def test_discords_global_limit_pauses_every_discord_destination(sender, discord):
    discord.interfere = lambda: discord_api.too_many(60, everywhere=True)
    subscribe(sender, HOOK, filters={"max_price": 1000})
    subscribe(sender, DIRECT, name="dear", filters={"min_price": 1001})
    for number, price in enumerate((900, 2000)):
        see(sender, make_listing(number, price))
        await send_due(sender)
    assert len(discord.received) == 1


async def test_one_bots_global_limit_pauses_nobody_else(sender, discord):
    discord.interfere = lambda: discord_api.too_many(60, everywhere=True)
    subscribe(sender, DIRECT, filters={"max_price": 1000})
    subscribe(sender, HOOK, name="dear", filters={"min_price": 1001})
    see(sender, make_listing(1, 900))
    await send_due(sender)
    discord.interfere = lambda: None
    see(sender, make_listing(2, 2000))
    await send_due(sender)
    assert [row.status for row in rows(sender, deliveries)] == ["pending", "sent"]


async def test_a_group_that_moved_is_followed(sender, clock, telegram):
    telegram.moved["-5"] = -1005
    subscribe(sender, f"tgram://{TOKEN}/-5")
    see(sender, make_listing(1), make_listing(2))
    await send_for(sender, clock, 6, step=3)
    assert [post.chat for post in telegram.posted] == ["-1005", "-1005"]


async def test_a_direct_message_opens_its_channel_once(sender, discord):
    subscribe(sender, DIRECT)
    see(sender, make_listing(1), make_listing(2))
    await send_due(sender)
    assert discord.paths == ["/users/@me/channels", "/channels/dm-5/messages", "/channels/dm-5/messages"]
    assert not any(post.may_ping for post in discord.posted)


async def test_lasting_errors_disable_and_no_secret_is_kept_or_logged(
    sender, clock, telegram, discord, caplog
):
    caplog.set_level(logging.DEBUG, "doorstep")
    telegram.unknown.add("42"), discord.deleted.add("77"), discord.closed_to_bots.add("5")
    subscribe(sender, CHAT, "tgram://1:secret/43", HOOK, "discord://78/secret", DIRECT)
    see(sender, make_listing())
    await send_due(sender)
    found = rows(sender, destinations)
    assert [row.status for row in found] == ["disabled"] * 5
    shown = [caplog.text, *(row.label + row.error for row in found)]
    shown += [f"{row.error} {row.text}" for row in rows(sender, deliveries)]
    assert "have stopped" in caplog.text and "secret" not in " ".join(shown)


async def test_a_gateways_error_page_disables_nothing(sender, telegram, discord):
    telegram.interfere = discord.interfere = lambda: Reply("<h1>Forbidden</h1>", 403)
    subscribe(sender, CHAT, HOOK)
    see(sender, make_listing())
    await send_due(sender)
    assert [row.status for row in rows(sender, deliveries)] == ["pending"] * 2


@pytest.mark.parametrize(
    ("status", "body", "shown"),
    [
        (403, {"code": 40333, "message": "internal network error"}, "Cloudflare"),
        (403, {"code": 40002, "message": "Verify your account."}, "answered 403: Verify your account."),
        (400, {"code": 220001, "message": "Forums need a thread_id"}, "400: Forums need a thread_id."),
        (
            400,
            {
                "code": 50035,
                "errors": {"embeds": {"0": {"url": {"_errors": [{"message": "Not a well formed URL."}]}}}},
                "message": "Invalid Form Body",
            },
            "400: Invalid Form Body; embeds.0.url: Not a well formed URL.",
        ),
        (400, {"message": f"Bad\n{discord_api.HOOK_TOKEN}"}, "400: Bad …."),
    ],
)
async def test_discords_other_refusals_are_explained_and_tried_again(
    sender, clock, discord, status, body, shown
):
    discord.interfere = iter([Reply(json.dumps(body), status), None]).__next__
    subscribe(sender, HOOK)
    see(sender, make_listing())
    await send_due(sender)
    assert shown in rows(sender, destinations)[0].error
    clock.advance(seconds=1)
    await send_due(sender)
    assert len(discord.posted) == 1


async def test_adding_telegram_finds_the_chat(sender, telegram):
    owner, bare = operator(sender), f"tgram://{TOKEN}/"
    async with open_client(sender) as client:
        with pytest.raises(UsageError, match=r"t\.me/doorstep_bot and press Start"):
            await complete_url(sender, client, owner, bare)
        telegram.writers = [{"id": 42, "first_name": "Ada"}, {"id": -9, "title": "Flatmates"}]
        with pytest.raises(UsageError, match=r"42 \(Ada\), -9 \(Flatmates\)"):
            await complete_url(sender, client, owner, bare)
        telegram.writers.pop()
        assert await complete_url(sender, client, owner, bare) == CHAT
        await sender.writing(add_destination, owner, CHAT, sender.now())
        telegram.writers.clear()
        assert await complete_url(sender, client, owner, bare) == CHAT
