"""The one reader of each bot's updates. It links chats, obeys presses and commands, and answers them."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Sequence
from datetime import timedelta
from functools import partial
from typing import Any

from sqlalchemy import Connection

from doorstep.alerts.bots import READ_BOT, Bot, ask_for_reading, key_of, load_bot, note_updates, tokens_in_use
from doorstep.bot.chats import has_linked_chats, links_of
from doorstep.bot.commands import obey_command, read_command
from doorstep.bot.links import link_chat, read_start, waiting_users
from doorstep.bot.presses import obey_press
from doorstep.channels import telegram
from doorstep.channels.contract import SlowDown, Undeliverable
from doorstep.channels.telegram_buttons import keyboard, opened_url, read_press
from doorstep.collect.collector import Collector
from doorstep.installation import Installation
from doorstep.model import DoorstepError
from doorstep.stage import Commit, Stage, recurring_stage
from doorstep.store import work
from doorstep.store.database import lock_outbox

log = logging.getLogger(__name__)

FIND_BOTS = "telegram_bots"  # work: give each bot that is in use a reader

LONG_POLL_SECONDS = 20
BETWEEN_POLLS = timedelta(seconds=1)  # so a chat gets at most one reply a second
BETWEEN_LOOKS = timedelta(seconds=30)
AFTER_A_FAILURE = timedelta(seconds=15)
AFTER_A_REFUSAL = timedelta(minutes=10)
LONGEST_PAUSE = 3  # seconds that an answer waits for Telegram

Update = dict[str, Any]
Call = tuple[str, dict[str, Any]]  # a method of the Bot API, and its body


def bot_stages(collector: Collector) -> list[Stage]:
    """The stages that find the bots in use and listen to them, for a process that keeps running."""
    installation = collector.installation

    async def find_bots() -> timedelta:
        await start_readers(installation)
        return BETWEEN_LOOKS

    return [recurring_stage(installation, FIND_BOTS, find_bots), reader_stage(collector, listen=True)]


def reader_stage(collector: Collector, *, listen: bool) -> Stage:
    """The stage that reads and obeys a bot's updates. Without `listen`, it takes only what is waiting."""
    return Stage(READ_BOT, partial(_read, collector, listen))


async def start_readers(installation: Installation) -> None:
    if tokens := await installation.reading(_tokens_to_read, installation):
        await installation.writing(ask_for_reading, tokens, installation.now())


def _tokens_to_read(connection: Connection, installation: Installation, number: str = "") -> set[str]:
    settings = installation.settings.alerts
    tokens = tokens_in_use(connection, number) if settings.telegram_buttons else set()
    if (own := telegram.own_token(settings)) and (
        waiting_users(connection, installation.now())
        or (settings.telegram_buttons and has_linked_chats(connection))
    ):
        tokens.add(own)
    return tokens


async def _read(collector: Collector, listen: bool, held: work.Claim) -> Commit:
    installation, settings = collector.installation, collector.installation.settings
    bot = await installation.reading(load_bot, held.subjects[0])
    tokens = await installation.reading(_tokens_to_read, installation, bot.key.partition(":")[0])
    token = next((one for one in tokens if key_of(one) == bot.key), None)
    if token is None:
        return lambda connection: None
    seconds, rest = int(min(LONG_POLL_SECONDS, settings.network.timeout / 2)) if listen else 0, BETWEEN_POLLS
    try:
        updates = await telegram.updates(collector.client, settings.alerts, token, bot.next_update, seconds)
        is_addressed = any("@" in one.get("message", {}).get("text", "") for one in updates)
        name = await telegram.bot_name(collector.client, settings.alerts, token) if is_addressed else ""
    except DoorstepError as error:
        is_lasting = isinstance(error, Undeliverable | telegram.OtherReader)
        level = logging.WARNING if is_lasting else logging.DEBUG  # a machine may be offline for days
        log.log(level, "Telegram bot %s can't be read. %s", bot.key.partition(":")[0], error)
        rest = AFTER_A_REFUSAL if is_lasting else AFTER_A_FAILURE
        if isinstance(error, SlowDown):
            rest = timedelta(seconds=error.seconds)
    else:
        if updates or bot.next_update:
            calls = await installation.writing(_obey, installation, held, bot, token, name.lower(), updates)
            await asyncio.gather(*(_answer(collector, token, call) for call in calls))
    return lambda connection: installation.now() + rest if listen else None


def _obey(
    connection: Connection,
    installation: Installation,
    held: work.Claim,
    bot: Bot,
    token: str,
    name: str,
    updates: Sequence[Update],
) -> list[Call]:
    """Carry out the presses and commands in these updates, and return the Bot API calls that answer them.

    What they ask for commits together with the reader's place, so each is obeyed once.
    """
    lock_outbox(connection)
    settings, now = installation.settings, installation.now()
    calls: list[Call] = []
    edits: dict[tuple[int, int], dict[str, Any]] = {}
    replies: defaultdict[tuple[int, int | None], list[str]] = defaultdict(list)
    for update in updates:
        query = update.get("callback_query")
        message = (query or update).get("message", {})
        chat = message.get("chat", {})
        links = links_of(connection, settings.alerts, token, chat) if chat else []
        if query:
            is_theirs = chat.get("type") != "private" or query["from"]["id"] == chat["id"]
            press = read_press(query.get("data", ""))
            answer = obey_press(connection, links if is_theirs else [], press)
            calls.append(("answerCallbackQuery", {"callback_query_id": query["id"], "text": answer.text}))
            if press and answer.done is not None:
                ids = press.destination_id, press.property_id
                edits[chat["id"], message["message_id"]] = keyboard(opened_url(message), ids, answer.done)
        elif token == telegram.own_token(settings.alerts) and (start := read_start(update)):
            link_chat(connection, start, now)
        elif links and (command := read_command(message.get("text", ""))) and command.bot in ("", name):
            topic = message.get("message_thread_id") if message.get("is_topic_message") else None
            replies[chat["id"], topic].append(obey_command(connection, installation, links, command))
    note_updates(connection, bot, updates, now)
    work.renew(connection, held, now + settings.schedule.lease)
    for (chat_id, message_id), markup in edits.items():
        calls.append(
            ("editMessageReplyMarkup", {"chat_id": chat_id, "message_id": message_id, "reply_markup": markup})
        )
    return calls + [("sendMessage", telegram.reply(*where, texts)) for where, texts in replies.items()]


async def _answer(collector: Collector, token: str, call: Call, *, may_wait: bool = True) -> None:
    """Make one answering call to Telegram, trying once more after a short pause if it asks for one.

    What was asked is done by now, so an answer that fails is let go.
    """
    try:
        await telegram.call(collector.client, collector.installation.settings.alerts, token, *call)
    except DoorstepError as error:
        if may_wait and isinstance(error, SlowDown) and error.seconds <= LONGEST_PAUSE:
            await asyncio.sleep(error.seconds)
            await _answer(collector, token, call, may_wait=False)
        else:
            log.debug("Telegram took no %s. %s", call[0], error)
