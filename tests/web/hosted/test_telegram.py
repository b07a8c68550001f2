"""Linking a chat to the operator's bot."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from selectolax.lexbor import LexborHTMLParser

from doorstep.bot.links import read_start
from doorstep.store.schema.alerts import destinations, telegram_bots
from tests.support.alerting import see
from tests.support.listings import make_listing, rows
from tests.support.marks import sqlite_only
from tests.support.pages import Visitor
from tests.support.telegram import TOKEN

ADAS_CHAT = {"id": 77, "type": "private", "first_name": "Ada <b>"}


@pytest.fixture
async def site(make_site, telegram):
    return await make_site(alerts={"telegram_token": TOKEN, "telegram_url": telegram.url})


@pytest.fixture
def ada(site):
    return Visitor(site, "member")


@pytest.fixture
def press(site, telegram, clock):
    async def press_start(token, **chat):
        telegram.hear(f"/start {token}", **ADAS_CHAT | chat)
        clock.advance(seconds=2)
        await site.work()

    return press_start


async def new_token(visitor):
    link = LexborHTMLParser((await visitor.send("/telegram/link")).text).css_first("a").attributes["href"]
    return re.fullmatch(r"https://t\.me/doorstep_bot\?start=([\w-]{1,64})", link)[1]


async def test_start_links_the_chat_and_alerts_arrive_there(site, ada, telegram, press, clock):
    token = await new_token(ada)
    await site.work()
    assert (await ada.client.get("/telegram/link")).status_code == 204
    await press(token)
    assert (await ada.client.get("/telegram/link")).headers["location"] == "/destinations"
    assert await ada.texts("/destinations", ".rows strong") == ["Telegram: Ada <b>"]

    [chat] = rows(site.installation, destinations)
    search = {"name": "all", "destination_ids": [chat.id]}
    assert (
        await site.client(ada.client.cookies["doorstep_session"]).post("/searches", json=search)
    ).is_success
    clock.advance(seconds=2)
    see(site.installation, make_listing())
    await site.work()
    assert [(one.chat, one.text.partition(":")[0]) for one in telegram.posted] == [
        ("77", "Doorstep"),
        ("77", "New"),
    ]

    assert telegram.unread == []
    telegram.press(telegram.posted[-1], "Favourite", **ADAS_CHAT)
    clock.advance(seconds=2)
    await site.work()
    assert (await ada.client.get("/api/v1/properties/1/mark")).json()["favourite"]

    shown = [(await ada.client.get(path)).text for path in ("/destinations", "/api/v1/destinations")]
    assert TOKEN.partition(":")[2] not in repr([chat, shown, rows(site.installation, telegram_bots)])


@sqlite_only
async def test_a_link_works_once_in_time_and_in_a_private_chat(site, ada, press, clock):
    late = await new_token(ada)
    clock.advance(minutes=16)
    await press(late, id=1)
    replaced, token = await new_token(ada), await new_token(ada)
    await press(replaced, id=2)
    await press(token, id=-3, type="group")
    await press(token, id=4)
    await new_token(ada)
    await press(token, id=5)
    assert [row.url for row in rows(site.installation, destinations)] == ["linked-telegram:4"]


@sqlite_only
async def test_nobody_can_name_a_chat_for_the_bot_to_write_to(site, ada, telegram):
    await ada.send("/destinations", 403, address="linked-telegram:77")
    await Visitor(site, "admin").send("/destinations", 422, address="linked-telegram:77")
    assert telegram.received == []


@sqlite_only
async def test_a_wrong_token_in_the_settings_disables_no_chat_and_is_not_shown(
    make_site, site, ada, telegram, press, clock
):
    await press(await new_token(ada))
    broken = await make_site(alerts={"telegram_token": "1:wrong-token", "telegram_url": telegram.url})
    search = {"name": "all", "destination_ids": [1]}
    await site.client(ada.client.cookies["doorstep_session"]).post("/searches", json=search)
    clock.advance(seconds=2)
    see(site.installation, make_listing())
    await broken.work()
    [chat] = rows(site.installation, destinations)
    refusal = await Visitor(broken, "member", "bob@example.com").send("/telegram/link", 424)
    assert (chat.status, chat.error) == ("active", refusal.text)
    assert "wrong-token" not in refusal.text

    clock.advance(minutes=1)
    await site.work()
    assert len(telegram.posted) == 2


@given(st.text() | st.text().map("/start {}".format))
def test_only_a_start_command_with_a_token_is_read(text):
    start = read_start({"message": {"chat": ADAS_CHAT, "text": text}})
    assert start is None or (
        text == f"/start {start.token}" and start.token.isascii() and " " not in start.token
    )
    assert read_start({"edited_message": {"chat": ADAS_CHAT, "text": text}}) is None
