"""Buttons and commands, against a stand-in for Telegram."""

import asyncio
from datetime import date
from random import Random

import pytest

from doorstep.alerts.destinations import add_destination, complete_url
from doorstep.alerts.searches import list_searches, save_search
from doorstep.bot.commands import HELP, read_command
from doorstep.bot.reader import bot_stages, reader_stage, start_readers
from doorstep.channels.telegram_buttons import keyboard, read_press
from doorstep.jobs.once import whatever_is_due
from doorstep.jobs.pipeline import open_collector
from doorstep.jobs.runner import run_stages
from doorstep.search.applications import set_application
from doorstep.search.filters import Filters
from doorstep.search.marks import Mark, marks_of
from tests.support.alerting import member, operator, run_due, see, send_due, subscribe
from tests.support.listings import make_listing
from tests.support.marks import sqlite_only
from tests.support.telegram import TOKEN, Telegram
from tests.support.waiting import eventually

CHAT = f"tgram://{TOKEN}/42"
ADA = {"id": 42, "type": "private", "first_name": "Ada"}


@pytest.fixture
async def telegram(clock):
    async with Telegram(clock) as server:
        yield server


@pytest.fixture
def home(make_installation, clock, telegram):
    return make_installation(clock=clock, alerts={"telegram_url": telegram.url})


@pytest.fixture
def listen(home, clock):
    async def read_once():
        clock.advance(seconds=3)
        async with open_collector(home) as collector:
            await start_readers(home)
            await run_due(home, [reader_stage(collector, listen=True)])

    return read_once


async def alerted(home, telegram, chat=CHAT, **facts):
    subscribe(home, chat)
    see(home, make_listing(**facts))
    await send_due(home)
    return telegram.posted[-1]


def mark(home, user_id=1):
    with home.db.read() as connection:
        return marks_of(connection, user_id, [1])[1]


def paused(home):
    with home.db.read() as connection:
        return [search.name for search in list_searches(connection, 1) if search.paused]


async def test_each_button_marks_the_home_and_then_undoes_it(home, telegram, listen):
    alert = await alerted(home, telegram)
    assert alert.buttons == ["Open", "Favourite", "Hide", "Applied"]
    for label in ("Favourite", "Favourite", "Hide", "Applied"):  # with a double tap
        telegram.press(alert, label)
    await listen()
    assert mark(home)[:4] == (True, True, "", "applied")
    assert alert.buttons == ["Open", "✓ Favourite", "✓ Hide", "✓ Applied"]
    assert alert.keyboard[0][0]["url"] == "https://portal.example/flat/1"

    for label in alert.buttons[1:]:
        telegram.press(alert, label)
    await listen()
    await listen()
    assert (mark(home), len(telegram.answers), telegram.unread) == (Mark(), 7, [])


@sqlite_only
async def test_a_message_has_what_decides_and_says_that_you_have_applied(home, telegram, listen, clock):
    facts = {"total_cost": 1640, "floor": 0, "furnished": True, "available_from": date(2027, 3, 1)}
    alert = await alerted(home, telegram, **facts)
    assert "\n€1,640 a month in all · ground floor · furnished · from 1 Mar 2027\n" in alert.text
    with home.db.write() as connection:
        set_application(connection, 1, 1, "viewing", clock())
    telegram.press(alert, "Applied")
    await listen()
    assert mark(home).viewing_at and "stays “viewing”" in telegram.answers[0]

    clock.advance(days=2)
    see(home, make_listing(price=1300))
    await send_due(home)
    assert "You have applied for this home. Its status is “viewing”." in telegram.posted[-1].text


@sqlite_only
async def test_only_the_linked_chat_is_obeyed(home, telegram, listen):
    alert, bob = await alerted(home, telegram), member(home)
    with home.db.write() as connection:
        [bobs] = add_destination(connection, bob, f"tgram://{TOKEN}/7", home.now())
    telegram.press(alert, "Hide", id=99)
    telegram.press(alert, "Hide", id=7)
    telegram.press(alert, "Hide", by=99)
    telegram.press(alert, "Hide", type="channel", by=99)
    telegram.press(alert, "Hide", data=f"hide:{bobs}:1")
    telegram.press(alert, "Hide", data="hide:1:" + "9" * 18)
    telegram.press(alert, "Hide", data="nonsense")
    telegram.hear("/pause", **ADA | {"id": 99})
    telegram.hear("/pause", **ADA | {"id": 7})
    telegram.hear("/pause@other_bot", **ADA)
    await listen()

    assert (mark(home), mark(home, bob), paused(home)) == (Mark(), Mark(), [])
    assert (len(telegram.answers), telegram.unanswered) == (7, {})
    assert [(one.chat, one.text[:9]) for one in telegram.posted[1:]] == [("7", "No search")]


@sqlite_only
async def test_commands_list_pause_and_resume_the_searches_of_the_chat(home, telegram, listen):
    async def reply_to(text):
        telegram.hear(text, **ADA)
        await listen()
        return telegram.posted[-1].text

    subscribe(home, CHAT, name="Flat <b>")
    subscribe(home, CHAT, name="House")
    subscribe(home, name="Elsewhere")
    assert await reply_to("/pause@Doorstep_bot house") == "2. House is paused."
    assert await reply_to("/searches") == "1. Flat <b>\n2. House (paused)"
    assert await reply_to("/status") == "1. Flat <b>: no working feed covers it.\n2. House: paused."
    assert "No search here is called “3”" in await reply_to("/pause 3")
    await reply_to("/pause")
    assert paused(home) == ["Flat <b>", "House"]
    assert await reply_to("/resume 1") == "1. Flat <b> is on."
    assert await reply_to("/start") == HELP
    assert (paused(home), telegram.floods) == (["House"], 0)


@sqlite_only
async def test_a_burst_of_commands_gets_one_reply_within_the_limits(home, telegram, listen):
    ids = subscribe(home, CHAT).destination_ids
    with home.db.write() as connection:
        for n in range(30):
            save_search(connection, 1, f"{n} " + "🏠&" * 60, Filters(), ids, now=home.now())
    for _ in range(20):
        telegram.hear("/searches", **ADA)
    await listen()

    [reply] = telegram.posted
    assert (reply.text.endswith("And 6 more."), telegram.floods) == (True, 0)


@sqlite_only
async def test_an_address_that_no_button_takes_costs_only_that_button(home, telegram):
    alert = await alerted(home, telegram, url="http://intranet/1", photos=["https://img.example/1.jpg"])

    assert (alert.buttons, alert.photo) == (["Favourite", "Hide", "Applied"], "https://img.example/1.jpg")


@sqlite_only
async def test_a_one_shot_run_obeys_a_press_that_is_too_old_to_answer(home, telegram, clock):
    telegram.press(await alerted(home, telegram, url=None), "Favourite")
    clock.advance(hours=1)
    async with open_collector(home) as collector:
        await whatever_is_due(collector)

    assert (mark(home).favourite, telegram.answers) == (True, [])


@sqlite_only
async def test_a_bot_that_another_program_reads_is_left_alone_for_a_while(home, telegram, listen, caplog):
    subscribe(home, CHAT)
    telegram.has_webhook = True
    await listen()
    await listen()

    assert len(telegram.received) == 1
    assert "Another program" in caplog.text and TOKEN not in caplog.text


async def test_two_servers_and_the_search_for_a_chat_share_one_reader(home, telegram, clock):
    alert, telegram.holds = await alerted(home, telegram), True
    telegram.hear("hello", **ADA)
    async with open_collector(home) as one, open_collector(home) as other:
        await start_readers(home)
        await run_due(home, [reader_stage(one, listen=True)])
        clock.advance(seconds=2)
        servers = [asyncio.create_task(run_stages(home, bot_stages(each))) for each in (one, other)]
        try:
            await eventually(
                lambda: not telegram.unread
            )  # Telegram has forgotten who wrote, and a poll is waiting
            assert await complete_url(home, other.client, member(home), f"tgram://{TOKEN}") == CHAT
            telegram.press(alert, "Favourite")
            await eventually(lambda: telegram.answers)
        finally:
            for server in servers:
                server.cancel()
            await asyncio.gather(*servers, return_exceptions=True)

    assert (telegram.conflicts, len(telegram.answers), mark(home, operator(home)).favourite) == (0, 1, True)


def test_any_text_is_read_as_a_command_or_a_press_or_as_nothing():
    dice, pieces = Random(1), ["/", "pause", "@", " ", "\n", "undo-", "hide", ":", "1", "٣", "9" * 19]
    for text in ("".join(dice.choices(pieces, k=dice.randrange(7))) for _ in range(3000)):
        assert (command := read_command(text)) is None or text.strip().startswith(f"/{command.name}")
        assert (press := read_press(text)) is None or max(press[2:]) < 2**63
    for button in keyboard(None, (10**18 - 1, 7), ["favourite"])["inline_keyboard"][0]:
        assert len(button["callback_data"].encode()) <= 64
        assert read_press(button["callback_data"])[1:] == ("✓" not in button["text"], 10**18 - 1, 7)
