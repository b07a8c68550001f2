"""A stand-in for Telegram's Bot API, which enforces its documented limits and gives its errors."""

import json
import math
import re
from dataclasses import dataclass
from datetime import UTC, datetime
from html import unescape
from itertools import count

from tests.support.server import Reply, Server

TOKEN = "123456789:AAHsecret-bot_token"

_TAG = re.compile(r'<(/?)(b|i|u|s|code|pre|a)(?: href="([^"<>]*)")?>')
_STRAY = re.compile(r"[<>]|&(?!(lt|gt|amp|quot|#\d+|#x[0-9a-f]+);)")


@dataclass(frozen=True)
class Posted:
    chat: str
    text: str  # as a reader sees it
    links: list
    photo: str | None
    quiet: bool


def refusal(code, description, **parameters):
    body = {"ok": False, "error_code": code, "description": description}
    return Reply(json.dumps(body | ({"parameters": parameters} if parameters else {})), code)


def too_many(seconds):
    return refusal(429, f"Too Many Requests: retry after {seconds}", retry_after=seconds)


class Telegram(Server):
    def __init__(self, clock=lambda: datetime.now(UTC)):
        super().__init__()
        self.posted = []
        self.writers = []  # chats that have written to the bot
        self.unread = []  # messages with a text, until an offset confirms them
        self.blocked, self.unknown, self.moved = set(), set(), {}
        self.interfere = lambda: None  # may return a reply to give instead
        self.floods = 0
        self._clock, self._times, self._numbers = clock, [], count(1000)

    async def __aenter__(self):
        await super().__aenter__()
        self.on("*", self._handle)
        return self

    def hear(self, text, **chat):
        self.unread.append({"update_id": next(self._numbers), "message": {"chat": chat, "text": text}})

    async def _handle(self, request):
        token, method = request.path.removeprefix("/bot").split("/")
        if token != TOKEN:
            return refusal(401, "Unauthorized")
        if method == "getMe":
            return _ok({"username": "doorstep_bot"})
        if method == "getUpdates":
            asked = await request.json()
            self.unread = [one for one in self.unread if one["update_id"] >= asked.get("offset", 0)]
            wrote = [{"update_id": n, "message": {"chat": chat}} for n, chat in enumerate(self.writers)]
            return _ok([*wrote, *self.unread][: asked.get("limit", 100)])
        body = await request.json()
        chat = str(body["chat_id"])
        return self.interfere() or self._turned_away(chat) or self._post(chat, body)

    def _turned_away(self, chat):
        if chat in self.blocked:
            return refusal(403, "Forbidden: bot was blocked by the user")
        if chat in self.unknown:
            return refusal(400, "Bad Request: chat not found")
        if chat in self.moved:
            return refusal(400, "Bad Request: group chat was upgraded", migrate_to_chat_id=self.moved[chat])
        now = self._clock().timestamp()
        own = [at for to, at in self._times if to == chat]
        limits = [(own, 1, 1), (own, 20, 60)] if chat.startswith("-") else [(own, 1, 1)]
        for times, most, seconds in [*limits, ([at for _, at in self._times], 30, 1)]:
            if len(times) >= most and now < times[-most] + seconds:
                self.floods += 1
                return too_many(math.ceil(times[-most] + seconds - now))
        return None

    def _post(self, chat, body):
        photo = body.get("photo")
        markup = body["caption"] if photo else body["text"]
        tags = _TAG.findall(markup)
        bare = _TAG.sub("", markup)
        opened, closed = (sorted(name for slash, name, _ in tags if slash == side) for side in ("", "/"))
        if body.get("parse_mode") != "HTML" or _STRAY.search(bare) or opened != closed:
            return refusal(400, "Bad Request: can't parse entities")
        text = unescape(bare)
        if not 0 < len(text.encode("utf-16-le")) // 2 <= (1024 if photo else 4096):
            return refusal(400, "Bad Request: message is too long")
        if photo and "broken" in photo:
            return refusal(400, "Bad Request: failed to get HTTP URL content")
        self._times.append((chat, self._clock().timestamp()))
        self.posted.append(
            Posted(
                chat,
                text,
                [unescape(url) for *_, url in tags if url],
                photo,
                body.get("disable_notification") is True,
            )
        )
        return _ok({"message_id": len(self.posted)})


def _ok(result):
    return Reply(json.dumps({"ok": True, "result": result}))
