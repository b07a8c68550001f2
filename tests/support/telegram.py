"""A stand-in for Telegram's Bot API, which enforces its documented limits and gives its errors."""

import asyncio
import json
import math
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from html import unescape
from itertools import count

from tests.support.server import Reply, Server, fields_of

TOKEN = "123456789:AAHsecret-bot_token"

_TAG = re.compile(r'<(/?)(b|i|u|s|code|pre|a)(?: href="([^"<>]*)")?>')
_STRAY = re.compile(r"[<>]|&(?!(lt|gt|amp|quot|#\d+|#x[0-9a-f]+);)")


@dataclass
class Posted:
    chat: str
    text: str  # as a reader sees it
    links: list
    photo: str | None
    quiet: bool
    id: int
    keyboard: list  # rows of buttons
    document: tuple | None = None  # its name and its text

    @property
    def buttons(self):
        return [button["text"] for row in self.keyboard for button in row]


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
        self.floods = self.conflicts = 0
        self.answers = []  # to presses
        self.unanswered = {}  # when each press was made
        self.holds = False  # whether a long poll waits, which on a test's own clock it must not
        self.has_webhook = False
        self._allowed, self._poll = None, None
        self._clock, self._times, self._numbers = clock, [], count(1000)

    async def __aenter__(self):
        await super().__aenter__()
        self.on("*", self._handle)
        return self

    def hear(self, text, **chat):
        self._update(message={"chat": chat, "text": text})

    def press(self, posted, label, *, by=None, data=None, **chat):
        """`data` stands in for the button's own, as a changed client can send any."""
        [button] = [one for row in posted.keyboard for one in row if one["text"] == label]
        chat = {"id": int(posted.chat), "type": "private"} | chat
        message = {
            "message_id": posted.id,
            "chat": chat,
            "reply_markup": {"inline_keyboard": posted.keyboard},
        }
        query = {"id": str(next(self._numbers)), "from": {"id": by or chat["id"]}, "message": message}
        self.unanswered[query["id"]] = self._clock()
        self._update(callback_query=query | {"data": data or button["callback_data"]})

    def _update(self, **parts):
        if not self._allowed or parts.keys() <= set(self._allowed):
            self.unread.append({"update_id": next(self._numbers), **parts})

    async def _updates(self, asked):
        if self.has_webhook:
            return refusal(409, "Conflict: can't use getUpdates method while webhook is active")
        self._allowed, self._poll = asked.get("allowed_updates", self._allowed), asked
        self.unread = [one for one in self.unread if one["update_id"] >= asked.get("offset", 0)]
        with suppress(TimeoutError):
            async with asyncio.timeout(asked.get("timeout", 0) if self.holds else 0):
                while not self.unread and self._poll is asked:
                    await asyncio.sleep(0.02)
        if self.holds and self._poll is not asked:
            self.conflicts += 1
            return refusal(409, "Conflict: terminated by other getUpdates request")
        wrote = [{"update_id": n, "message": {"chat": chat}} for n, chat in enumerate(self.writers)]
        return _ok([*wrote, *self.unread][: asked.get("limit", 100)])

    def _answer_press(self, body):
        pressed_at = self.unanswered.pop(body["callback_query_id"], None)
        if pressed_at is None or (self._clock() - pressed_at).total_seconds() > 60:
            return refusal(400, "Bad Request: query is too old and response timeout expired")
        if len(body.get("text", "")) > 200:
            return refusal(400, "Bad Request: MESSAGE_TOO_LONG")
        self.answers.append(body.get("text"))
        return _ok(True)

    def _edit(self, body):
        posted, rows = self.posted[body["message_id"] - 1], body["reply_markup"]["inline_keyboard"]
        if rows == posted.keyboard:
            return refusal(400, "Bad Request: message is not modified")
        if posted.chat != str(body["chat_id"]):
            return refusal(400, "Bad Request: message to edit not found")
        posted.keyboard = rows
        return _ok(True)

    async def _handle(self, request):
        token, method = request.path.removeprefix("/bot").split("/")
        if token != TOKEN:
            return refusal(401, "Unauthorized")
        if method == "getMe":
            return _ok({"username": "doorstep_bot"})
        body = await fields_of(request)
        if method == "getUpdates":
            return await self._updates(body)
        if method == "answerCallbackQuery":
            return self._answer_press(body)
        if fault := _fault_in(body.get("reply_markup", {}).get("inline_keyboard", [])):
            return refusal(400, f"Bad Request: {fault}")
        if method == "editMessageReplyMarkup":
            return self._edit(body)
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
        has_caption = photo or "document" in body
        markup = body["caption"] if has_caption else body["text"]
        tags = _TAG.findall(markup)
        bare = _TAG.sub("", markup)
        opened, closed = (sorted(name for slash, name, _ in tags if slash == side) for side in ("", "/"))
        if body.get("parse_mode") != "HTML" or _STRAY.search(bare) or opened != closed:
            return refusal(400, "Bad Request: can't parse entities")
        text = unescape(bare)
        if not 0 < len(text.encode("utf-16-le")) // 2 <= (1024 if has_caption else 4096):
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
                len(self.posted) + 1,
                body.get("reply_markup", {}).get("inline_keyboard", []),
                body.get("document"),
            )
        )
        return _ok({"message_id": len(self.posted)})


def _fault_in(rows):
    for button in (button for row in rows for button in row):
        if "url" in button and not re.match(r"https?://[^/]+\.", button["url"]):
            return "BUTTON_URL_INVALID"
        if "url" not in button and not 1 <= len(button["callback_data"].encode()) <= 64:
            return "BUTTON_DATA_INVALID"
    return "REPLY_MARKUP_TOO_LONG" if any(len(row) > 8 for row in rows) or sum(map(len, rows)) > 100 else None


def _ok(result):
    return Reply(json.dumps({"ok": True, "result": result}))
