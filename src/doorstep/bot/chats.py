"""Whose chat it is. A bot obeys only the chats that are its destinations."""

from typing import Any, NamedTuple

from sqlalchemy import Connection, select

from doorstep.channels.telegram import LINKED, own_token
from doorstep.settings.sections import AlertSettings
from doorstep.store.schema.alerts import destinations


class Link(NamedTuple):
    """A chat as one user's destination."""

    destination_id: int
    owner_id: int


def links_of(connection: Connection, settings: AlertSettings, token: str, chat: dict[str, Any]) -> list[Link]:
    """The destinations that are this chat with this bot, each with its owner.

    A channel or a public group has none, as any stranger could press a button there.
    """
    if chat.get("type") != "private" and (chat.get("type") == "channel" or chat.get("username")):
        return []
    is_ours = destinations.c.url.startswith(f"tgram://{token}/", autoescape=True)
    if token == own_token(settings):
        is_ours |= destinations.c.url == f"{LINKED}{chat['id']}"
    query = select(*destinations.c["id", "owner_id", "url", "memory"]).where(is_ours).order_by("id")
    return [
        Link(row.id, row.owner_id)
        for row in connection.execute(query)
        if row.memory.get("chat_id", _chat_in(row.url)) == str(chat["id"])
    ]


def has_linked_chats(connection: Connection) -> bool:
    linked = select(destinations.c.id).where(destinations.c.url.startswith(LINKED))
    return connection.scalar(linked.limit(1)) is not None


def _chat_in(url: str) -> str:
    return url.removeprefix(LINKED).rpartition("/")[2].partition(":")[0]
