"""Telegram's Bot API: `tgram://BOT_TOKEN/CHAT_ID`."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from html import escape, unescape
from typing import Any
from urllib.parse import parse_qs, unquote

from doorstep.channels.contract import (
    Channel,
    NotSent,
    Pace,
    Recipient,
    SlowDown,
    Target,
    Undeliverable,
    has_scheme,
    json_object,
    upload,
)
from doorstep.channels.message import Message, all_quiet, clip, digest_heading, unmentioned, width
from doorstep.channels.telegram_buttons import keyboard
from doorstep.model import Remedy, UsageError
from doorstep.net import Client
from doorstep.settings.sections import AlertSettings

LONGEST_CAPTION, LONGEST_TEXT = 1024, 4096
CHAT_GAP, GROUP_GAP = 1.0, 3.0
# Starts the URL of a chat with the operator's bot, whose token stays in the settings. Nobody can type one.
LINKED = "linked-telegram:"

_URL = re.compile(r"tgram://(?:bot)?(\d+:[\w-]+)(?:/([^?]*))?(?:\?(.*))?", re.ASCII | re.IGNORECASE)
_CHAT = re.compile(r"(-?\d{1,20}|@?[a-z]\w{3,40})(:\d{1,12})?", re.ASCII | re.IGNORECASE)
_NO_SUCH_CHAT = ("chat not found", "thread not found", "chat was deactivated")
_UPDATES = ("message", "callback_query", "channel_post", "my_chat_member")
_NO_PREVIEW = {"link_preview_options": {"is_disabled": True}}
_OVERALL = Pace(per_second=28)


class _BadRequest(NotSent):
    pass


class _BadButton(NotSent):
    pass


class OtherReader(NotSent):
    pass


class _BadToken(Undeliverable):
    pass


def read_url(url: str) -> tuple[str, list[str]]:
    """The bot's token, and each chat as `id` or `id:topic`."""
    found = _URL.fullmatch(unquote(url))
    if not found:
        raise UsageError("Write a Telegram destination as tgram://BOT_TOKEN or tgram://BOT_TOKEN/CHAT_ID.")
    options = parse_qs(found[3] or "")
    topic = "".join(f":{topic}" for topic in options.get("topic", options.get("thread", []))[:1])
    chats = re.findall(r"[^/,\s]+", ",".join([found[2] or "", *options.get("to", [])]))
    chats = [chat if ":" in chat else chat + topic for chat in chats]
    if not all(map(_CHAT.fullmatch, chats)):
        raise UsageError("A Telegram chat is a number, or a channel's @name.")
    return found[1], [f"@{chat}" if chat[0].isalpha() else chat for chat in chats]


def takes(url: str) -> bool:
    return has_scheme(url, "tgram")


def parse_url(url: str) -> list[Recipient]:
    token, chats = read_url(url)
    if not chats:
        raise UsageError(
            "The Telegram URL names no chat.",
            Remedy(
                "Give only the bot's token, and its chat is found for you.",
                in_terminal="`doorstep destinations add` finds it for you.",
            ),
        )
    return [Recipient("telegram", f"tgram://{token}/{chat}", f"Telegram chat {chat}") for chat in chats]


async def updates(
    client: Client, settings: AlertSettings, token: str, first: int | None, seconds: int = 0
) -> list[dict[str, Any]]:
    """Fetch a bot's updates, waiting up to `seconds` for one. Telegram forgets those before `first`."""
    body = {"timeout": seconds, "allowed_updates": _UPDATES} | ({"offset": first} if first else {})
    return list(await call(client, settings, token, "getUpdates", body))


def chats_in(updates: Sequence[dict[str, Any]]) -> dict[str, str]:
    """The name of each chat in these updates, by its id."""
    return {
        str(chat["id"]): chat.get("title") or chat.get("first_name") or chat["type"]
        for update in updates
        for part in update.values()
        if isinstance(part, dict) and (chat := part.get("chat"))
    }


async def bot_name(client: Client, settings: AlertSettings, token: str) -> str:
    return str((await call(client, settings, token, "getMe", {}))["username"])


def reply(chat_id: int, topic: int | None, texts: Sequence[str]) -> dict[str, Any]:
    """The body of one `sendMessage`, with as many of the last lines as fit."""
    lines = [clip(unmentioned(line), 200) for line in "\n\n".join(texts).splitlines()]
    while width("\n".join(lines)) > LONGEST_TEXT:
        del lines[0]
    body = {"chat_id": chat_id, "parse_mode": "HTML", "text": escape("\n".join(lines), quote=False)}
    return body | ({"message_thread_id": topic} if topic else {})


def own_token(settings: AlertSettings) -> str | None:
    """The token of the operator's bot, which users link their chats to. None if there is no such bot."""
    return settings.telegram_token.get_secret_value().strip() if settings.telegram_token else None


async def ask_own_bot(
    client: Client,
    settings: AlertSettings,
    method: str,
    body: dict[str, Any],
    memory: dict[str, str] | None = None,
) -> Any:
    """Call a Bot API method as the operator's bot.

    A bad token raises only `NotSent`: it is the operator's to mend, so it disables nobody's destination.
    """
    if token := own_token(settings):
        with suppress(_BadToken):
            return await call(client, settings, token, method, body, memory)
    raise NotSent("This service's Telegram bot is not working. An admin should check alerts.telegram_token.")


async def send(target: Target, messages: Sequence[Message]) -> float:
    if target.url.startswith(LINKED):
        chat, ask = target.url.removeprefix(LINKED), partial(ask_own_bot, target.client, target.settings)
    else:
        token, [chat] = read_url(target.url)
        ask = partial(call, target.client, target.settings, token)
    first_id, _, topic = chat.partition(":")
    chat_id = target.memory.get("chat_id", first_id)
    common = {"chat_id": chat_id, "parse_mode": "HTML"} | ({"message_thread_id": topic} if topic else {})
    quiet = {"disable_notification": True} if all_quiet(messages) else {}

    async def post(method: str, **body: object) -> float:
        await ask(method, {**common, **quiet, **body}, target.memory)
        return CHAT_GAP if chat_id.isdigit() else GROUP_GAP

    if len(messages) > 1:
        return await post("sendMessage", text=_digest(messages), **_NO_PREVIEW)
    [message], text = messages, _single(messages[0])
    if message.attachment:
        caption = text if _visible_width(text) <= LONGEST_CAPTION else _text(message.heading())
        return await post("sendDocument", document=message.attachment, caption=caption)

    async def post_alert(url: str | None) -> float:
        buttons = _buttons(target, chat_id, message, url)
        if message.photo and _visible_width(text) <= LONGEST_CAPTION:
            with suppress(_BadRequest):  # Telegram couldn't fetch the photo
                return await post("sendPhoto", photo=message.photo, caption=text, **buttons)
        return await post("sendMessage", text=text, **_NO_PREVIEW, **buttons)

    try:
        return await post_alert(message.links[0].url if message.links else None)
    except _BadButton:  # it takes fewer addresses on a button than in a text
        return await post_alert(None)


def _buttons(target: Target, chat_id: str, message: Message, url: str | None) -> dict[str, Any]:
    """The `reply_markup` field for an alert's buttons, or nothing if it has none.

    A chat with a public name gets only the link, as anybody can join it.
    """
    property_id = message.data.get("property", {}).get("id")
    is_obeyed = property_id and target.settings.telegram_buttons and not chat_id.startswith("@")
    markup = keyboard(url, (target.destination_id, property_id) if is_obeyed else None)
    return {"reply_markup": markup} if markup["inline_keyboard"] else {}


async def call(
    client: Client,
    settings: AlertSettings,
    token: str,
    method: str,
    body: dict[str, Any],
    memory: dict[str, str] | None = None,
) -> Any:
    await _OVERALL.turn()
    url = f"{settings.telegram_url.rstrip('/')}/bot{token}/{method}"
    fields = dict(body)
    document = fields.pop("document", None)
    sent: dict[str, Any] = {"data": upload(fields, "document", document)} if document else {"json": body}
    response = await client.send("POST", url, **sent, trusted=True)  # the host is the operator's setting
    answer = json_object(response)
    if answer.get("ok"):
        return answer["result"]
    hints, cause = answer.get("parameters", {}), answer.get("description", "").lower()
    if response.status == 429:
        raise SlowDown("Telegram", hints.get("retry_after", response.headers.get("Retry-After")))
    if "migrate_to_chat_id" in hints and memory is not None:
        memory["chat_id"] = str(hints["migrate_to_chat_id"])
        raise NotSent("The Telegram group has a new id.")
    match answer.get("error_code"):  # and not the status, which may be a proxy's
        case 401 | 404:
            raise _BadToken("Telegram doesn't know this bot token. Check it with @BotFather.")
        case 403:
            raise Undeliverable(
                "The bot is blocked in this chat, or the chat never pressed Start. "
                "Unblock it, and press Start."
            )
        case 400 if any(phrase in cause for phrase in _NO_SUCH_CHAT):
            raise Undeliverable("Telegram doesn't know this chat. Press Start in it, and check its id.")
        case 400 if "button" in cause:
            raise _BadButton("Telegram refused the message's buttons.")
        case 400:
            raise _BadRequest("Telegram refused the message. Check that the bot may post in the chat.")
        case 409:
            raise OtherReader("Another program reads this bot's messages. End the URL with /CHAT_ID.")
    raise NotSent(f"Telegram answered {response.status}.")


def _single(message: Message) -> str:
    links = " · ".join(_link(clip(link.source, 40), link.url) for link in message.links)
    return "\n".join([f"<b>{_text(message.heading())}</b>", *map(_text, message.lines()), links]).strip()


def _digest(messages: Sequence[Message]) -> str:
    parts = [f"<b>{digest_heading(len(messages))}</b>"]
    for message in messages:
        links = " · ".join(_link(clip(link.source, 20), link.url) for link in message.links[:3])
        lines = (f"<b>{_text(message.heading(80))}</b>", _text(message.summary(170)), links)
        parts.append("\n".join(filter(None, lines)))
    return "\n\n".join(parts)


def _text(text: str) -> str:
    """Escape a text for Telegram's HTML, and break its mentions.

    Each mention gains a character, so a text that is full of them is cut to size again.
    """
    return escape(clip(unmentioned(text), width(text) + 5), quote=False)


def _link(label: str, url: str) -> str:
    return f'<a href="{escape(url)}">{_text(label)}</a>'


def _visible_width(markup: str) -> int:
    return width(unescape(re.sub("<[^>]*>", "", markup)))


CHANNEL = Channel(takes, parse_url, send, digest_size=10)
