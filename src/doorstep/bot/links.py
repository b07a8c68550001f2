"""One-time deep links, by which a user shows the operator's bot which chat is theirs."""

import re
from contextlib import suppress
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, select

from doorstep.accounts.links import make_link, use_link
from doorstep.alerts.bots import ask_for_reading
from doorstep.alerts.destinations import add_linked_chat
from doorstep.alerts.outbox import notify
from doorstep.alerts.searches import choose_searches, list_searches, what_arrives
from doorstep.channels.telegram import ask_own_bot, own_token
from doorstep.installation import Installation
from doorstep.model.errors import NotFound
from doorstep.net import Client
from doorstep.store.schema.accounts import one_time_links as links

_START = re.compile(r"/start ([\w-]{1,64})", re.ASCII)


class Start(NamedTuple):
    """A press of Start in a private chat, with the token of the deep link that led there."""

    token: str
    chat_id: int
    name: str


async def deep_link(installation: Installation, client: Client, user_id: int) -> str:
    bot = await ask_own_bot(client, installation.settings.alerts, "getMe", {})

    def make(connection: Connection) -> str:
        ask_for_reading(connection, [own_token(installation.settings.alerts) or ""], installation.now())
        return make_link(connection, "telegram", user_id, installation.now()).rpartition("/")[2]

    return f"https://t.me/{bot['username']}?start={await installation.writing(make)}"


def read_start(update: dict[str, Any]) -> Start | None:
    """Read an update as a press of Start with a link's token. None if it is anything else.

    Only a private chat counts: in a group, anybody could read the link and the alerts.
    """
    message = update.get("message", {})
    chat, found = message.get("chat", {}), _START.fullmatch(message.get("text", ""))
    if not found or chat.get("type") != "private":
        return None
    return Start(found[1], chat["id"], chat.get("first_name", ""))


def link_chat(connection: Connection, start: Start, now: datetime) -> None:
    """Make a chat a destination of the link's user, and of their searches that send nowhere.

    A link that is spent or too old does nothing.
    """
    with suppress(NotFound):
        user_id = use_link(connection, "telegram", start.token, now).user_id
        assert user_id is not None
        chat = add_linked_chat(connection, user_id, start.chat_id, start.name, now)
        idle = {
            search.id: True for search in list_searches(connection, user_id) if not search.destination_ids
        }
        choose_searches(connection, user_id, chat, idle, now)
        notify(connection, [chat], f"This chat is linked.\n{what_arrives(connection, user_id, chat)}", now)


def waiting_users(connection: Connection, now: datetime) -> set[int]:
    live = select(links.c.user_id).filter_by(purpose="telegram").where(links.c.expires_at > now)
    return set(connection.scalars(live))
