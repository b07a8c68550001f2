"""Discord: a webhook, `discord://ID/TOKEN`, or a bot's direct message, `discord-dm://BOT_TOKEN/USER_ID`."""

import re
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from typing import Any
from urllib.parse import quote

import orjson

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
    read_seconds,
    upload,
)
from doorstep.channels.message import Attachment, Message, all_quiet, clip, digest_heading, width
from doorstep.model import UsageError
from doorstep.net import Response

# The second form is what Discord's "Copy Webhook URL" gives.
WEBHOOK = re.compile(
    r"(?:discord://(?:[^@/]+@)?|https://(?:\w+\.)?discord(?:app)?\.com/api(?:/v\d+)?/webhooks/)"
    r"(?P<id>\d+)/(?P<token>[\w-]+)/?(?:\?(?:.*\bthread(?:_id)?=(?P<thread>\d+))?.*)?",
    re.ASCII | re.IGNORECASE,
)
_DIRECT = re.compile(r"discord-dm://(?P<token>[\w.-]+)/(?P<user>\d+)/?", re.ASCII | re.IGNORECASE)
_MARKUP = re.compile(r"[\\*_~`|<>\[\]]|^[#-]|(?<=:)/")
_AGENT = f"DiscordBot (doorstep, {version('doorstep')})"
_OPENING_TOO_FAST, _CLOSED_TO_US = 40003, (50007, 50278)
_CLOUDFLARE_BLOCK, _NO_ACCESS = 40333, (50001, 50013)
_SUPPRESS_NOTIFICATIONS = 1 << 12
_OVERALL = Pace(per_second=45)


def takes(url: str) -> bool:
    return has_scheme(url, "discord", "discord-dm") or bool(WEBHOOK.fullmatch(url))


def parse_url(url: str) -> list[Recipient]:
    if hook := WEBHOOK.fullmatch(url):
        thread = f"?thread={hook['thread']}" if hook["thread"] else ""
        spelt = f"discord://{hook['id']}/{hook['token']}{thread}"
        return [Recipient("discord", spelt, f"Discord webhook {hook['id']}")]
    if direct := _DIRECT.fullmatch(url):
        spelt = f"discord-dm://{direct['token']}/{direct['user']}"
        return [Recipient("discord", spelt, f"Discord user {direct['user']}")]
    raise UsageError("Write a Discord destination as discord://ID/TOKEN or discord-dm://BOT_TOKEN/USER_ID.")


async def send(target: Target, messages: Sequence[Message]) -> float:
    body: dict[str, Any] = {"allowed_mentions": {"parse": []}}
    if all_quiet(messages):
        body["flags"] = _SUPPRESS_NOTIFICATIONS
    if len(messages) == 1:
        body["embeds"] = [_embed(messages[0])]
    else:
        body |= {"content": digest_heading(len(messages)), "embeds": _short_embeds(messages)}
    file = messages[0].attachment
    if hook := WEBHOOK.fullmatch(target.url):
        thread = f"&thread_id={hook['thread']}" if hook["thread"] else ""
        # Without `wait`, Discord can lose a message and still report success.
        response = await _post(
            target, f"webhooks/{hook['id']}/{hook['token']}?wait=true{thread}", body, file=file
        )
    else:
        response = await _send_direct(target, body, file)
    spent = response.headers.get("X-RateLimit-Remaining") == "0"
    return read_seconds(response.headers.get("X-RateLimit-Reset-After")) if spent else 0


async def _send_direct(target: Target, body: dict[str, Any], file: Attachment | None) -> Response:
    token, user = target.url.removeprefix("discord-dm://").split("/")
    if "channel_id" not in target.memory:
        opened = await _post(target, "users/@me/channels", {"recipient_id": user}, token)
        target.memory["channel_id"] = json_object(opened)["id"]
    return await _post(target, f"channels/{target.memory['channel_id']}/messages", body, token, file)


async def _post(
    target: Target,
    path: str,
    body: dict[str, Any],
    bot_token: str | None = None,
    file: Attachment | None = None,
) -> Response:
    await _OVERALL.turn()
    headers = {"User-Agent": _AGENT} | ({"Authorization": f"Bot {bot_token}"} if bot_token else {})
    url = f"{target.settings.discord_url.rstrip('/')}/{path}"  # the host is the operator's setting
    form = file and upload({"payload_json": orjson.dumps(body).decode()}, "files[0]", file)
    response = await target.client.send(
        "POST", url, json=None if form else body, data=form, headers=headers, trusted=True
    )
    if 200 <= response.status < 300:
        return response
    answer = json_object(response)
    if response.status == 429:
        wait = answer.get("retry_after", response.headers.get("Retry-After"))
        # A bot's "global" limit is that bot's alone; a webhook's is this machine's.
        raise SlowDown("Discord", wait, everywhere=bool(answer.get("global")) and not bot_token)
    if answer.get("code") == _OPENING_TOO_FAST:
        raise SlowDown("Discord", 10)
    if answer.get("code") in _CLOSED_TO_US:
        raise Undeliverable("The bot can't message this user. They must share a server, and allow messages.")
    if answer.get("code") == _CLOUDFLARE_BLOCK:
        raise NotSent(
            "Cloudflare, which guards Discord, is blocking this machine's requests (40333). "
            "Try again later, or use another service."
        )
    # Without a code, it is a proxy's answer.
    if answer.get("code") in _NO_ACCESS or (response.status in (401, 404) and "code" in answer):
        raise Undeliverable(
            "Discord no longer knows this webhook, bot or user, or forbids posting there. "
            "Make a new webhook, or check the bot's rights."
        )
    reason = "; ".join(_reasons(answer))
    for part in re.findall(r"[\w.-]{10,}", target.url.partition("://")[2]):  # in case it quotes the token
        reason = reason.replace(part, "…")
    raise NotSent(f"Discord answered {response.status}{f': {clip(reason, 300)}' if reason else ''}.")


def _reasons(answer: object, field: tuple[str, ...] = ()) -> Iterator[str]:
    """Yield the reasons in Discord's error: its `message`, then that of each faulty field under `errors`."""
    if isinstance(answer, list):
        for one in answer:
            yield from _reasons(one, field)
    elif isinstance(answer, dict):
        if isinstance(message := answer.get("message"), str):
            yield f"{'.'.join(field)}: {message}".strip(":. ")
        for name, inner in answer.items():
            yield from _reasons(inner, field if name in ("errors", "_errors") else (*field, name))


def _embed(message: Message) -> dict[str, Any]:
    embed = {"title": _title(message, 200), "description": _description(message, message.lines(), 4096)}
    photo = message.photo and {"url": message.photo}
    return _without_gaps(embed | {"url": message.links[0].url if message.links else None, "image": photo})


def _short_embeds(messages: Sequence[Message]) -> list[dict[str, Any]]:
    """A brief embed for each message of a digest. Ten fit the 6,000 characters that embeds share."""
    embeds: list[dict[str, Any]] = []
    for message in messages:
        url = message.links[0].url if message.links else None
        # Embeds that share a URL collapse into one; a fragment keeps them apart.
        if url and any(embed.get("url") == url for embed in embeds):
            url = f"{url.partition('#')[0]}#{len(embeds)}"
        description = _description(message, [message.summary(170)], 480)
        embeds.append(_without_gaps({"title": _title(message, 100), "description": description, "url": url}))
    return embeds


def _title(message: Message, most: int) -> str:
    return clip(_text(message.heading(most)), most + 20)


def _description(message: Message, lines: list[str], most: int) -> str:
    """An embed's text of at most `most` characters: the lines, then as many links as fit."""
    text = "\n".join(map(_text, lines))[:most]
    for number, link in enumerate(message.links):
        markup = f"[{_text(clip(link.source, 40))}]({quote(link.url, safe='%/:?#&=@+,;')})"
        if width(longer := text + (" · " if number else "\n") + markup) <= most:
            text = longer
    return text.strip()


def _text(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", text)


def _without_gaps(embed: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in embed.items() if value}


CHANNEL = Channel(takes, parse_url, send, digest_size=10)
