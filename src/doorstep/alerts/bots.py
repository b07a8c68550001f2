"""The Telegram bots that alerts go through, and the chats that have written to them.

Telegram lets one reader at a time ask for a bot's updates, so only the holder of its `READ_BOT` work does.
"""

import hashlib
from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from sqlalchemy import Connection, select

from doorstep.channels import telegram
from doorstep.channels.message import clip
from doorstep.installation import Installation
from doorstep.model import UsageError
from doorstep.net import Client
from doorstep.store import work
from doorstep.store.batches import upsert
from doorstep.store.schema.alerts import destinations, telegram_bots

READ_BOT = "telegram"  # work: read one bot's updates

CHATS_KEPT = 10
CHATS_LAST = timedelta(days=1)  # as long as Telegram keeps an update that nobody has read


class Bot(NamedTuple):
    id: int
    key: str  # the bot's number and its token's hash
    next_update: int | None
    chats: dict[str, tuple[str, float]]  # by id: its name, and when it last wrote


def key_of(token: str) -> str:
    return f"{token.partition(':')[0]}:{hashlib.sha256(token.encode()).hexdigest()}"


def bot_with(connection: Connection, token: str) -> Bot:
    new = upsert(connection, telegram_bots).values(key=key_of(token), chats={})
    known = select(telegram_bots).filter_by(key=key_of(token))
    if not connection.execute(known).first():
        connection.execute(new.on_conflict_do_nothing())
    return Bot(*connection.execute(known).one())


def load_bot(connection: Connection, bot_id: int) -> Bot:
    return Bot(*connection.execute(select(telegram_bots).filter_by(id=bot_id)).one())


def ask_for_reading(connection: Connection, tokens: Collection[str], now: datetime) -> None:
    """Queue the reading of each bot's incoming messages.

    A reader that is at work, or is resting after a failure, stays as it is.
    """
    ids = {bot_with(connection, token).id for token in sorted(tokens)}
    for bot_id in sorted(ids - work.pending(connection, READ_BOT, ids)):
        work.enqueue(connection, READ_BOT, [bot_id], now, lane=str(bot_id))


def tokens_in_use(connection: Connection, number: str = "") -> set[str]:
    """The bot tokens in the URLs of destinations that aren't disabled; with `number`, only that bot's."""
    urls = select(destinations.c.url).where(
        destinations.c.url.startswith(f"tgram://{number}"), destinations.c.status != "disabled"
    )
    return {telegram.read_url(url)[0] for url in connection.scalars(urls)}


def note_updates(connection: Connection, bot: Bot, updates: Sequence[dict[str, Any]], now: datetime) -> None:
    """Store where a bot's next request starts, and the chats that have written to it.

    That request confirms these updates. An old position is forgotten, as after a quiet week the ids start
    anew.
    """
    heard = {chat: (name, now.timestamp()) for chat, name in telegram.chats_in(updates).items()}
    chats = sorted((_lately(bot, now) | heard).items(), key=lambda chat: chat[1][1])[-CHATS_KEPT:]
    next_update = updates[-1]["update_id"] + 1 if updates else None
    connection.execute(
        telegram_bots.update().filter_by(id=bot.id).values(next_update=next_update, chats=dict(chats))
    )


def _lately(bot: Bot, now: datetime) -> dict[str, tuple[str, float]]:
    return {chat: heard for chat, heard in bot.chats.items() if heard[1] > (now - CHATS_LAST).timestamp()}


async def find_chat(installation: Installation, client: Client, token: str) -> str:
    """The one chat that has lately written to the bot, or that it was added to."""
    settings, now = installation.settings, installation.now()

    def take_turn(connection: Connection) -> tuple[Bot, bool, work.Claim | None]:
        bot = bot_with(connection, token)
        has_reader = bool(work.pending(connection, READ_BOT, [bot.id]))
        lease = timedelta(seconds=settings.network.timeout) + settings.schedule.lease
        return bot, has_reader, work.seize(connection, READ_BOT, bot.id, now, lease, lane=str(bot.id))

    bot, has_reader, held = await installation.writing(take_turn)
    chats = {chat: name for chat, (name, _) in _lately(bot, now).items()}
    if held:  # otherwise its reader is waiting for updates, and has noted all that came
        try:  # this confirms nothing new, so the reader still gets every press
            chats |= telegram.chats_in(
                await telegram.updates(client, settings.alerts, token, bot.next_update)
            )
        finally:
            if has_reader:
                await installation.writing(work.reschedule, held, now, now)
            else:
                await installation.writing(work.finish, held, now)
    if len(chats) > 1:
        listed = ", ".join(f"{chat} ({clip(name, 40)})" for chat, name in list(chats.items())[-CHATS_KEPT:])
        raise UsageError(
            f"Several chats have written to this bot. End the URL with /ID for one of: {listed}."
        )
    if not chats:
        name = await telegram.bot_name(client, settings.alerts, token)
        raise UsageError(f"Open https://t.me/{name} and press Start, then try again.")
    return next(iter(chats))
