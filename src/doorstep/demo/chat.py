"""A simulated Telegram chat: the Bot API for Doorstep, and a page on which to press its buttons."""

import asyncio
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from html import escape
from itertools import count
from typing import Any

from aiohttp import web

from doorstep.demo.server import serving

CHAT = {"id": 1, "type": "private", "first_name": "Demo"}
URL = f"tgram://1:demo/{CHAT['id']}"
MOST_SHOWN = 20

_PAGE = """<!doctype html><html lang="en"><meta charset="utf-8"><title>A simulated Telegram chat</title>
<meta name="viewport" content="width=device-width"><meta http-equiv="refresh" content="3">
<link rel="icon" href="data:,">
<style>body {{ max-width: 420px; margin: auto; padding: 12px; background: #dbe7d0; font: 15px/1.4 system-ui }}
article {{ margin: 12px 0 4px; padding: 10px; border-radius: 12px; background: white; white-space: pre-line }}
nav {{ display: flex; gap: 4px; margin-top: 4px }}
nav > * {{ flex: 1; padding: 8px 2px; border: 0; border-radius: 8px; background: #4c6b45; color: white;
font: inherit; text-align: center; text-decoration: none; cursor: pointer }}</style>
<p>A simulated Telegram chat. The newest message comes first.</p><form method="post"><nav>{}</nav>{}</form>"""
_COMMANDS = "".join(
    f'<button name="say" value="/{name}">/{name}</button>'
    for name in ("searches", "pause", "resume", "status")
)


class _Chat:
    def __init__(self) -> None:
        self.messages: list[dict[str, Any]] = []
        self.updates: list[dict[str, Any]] = []
        self.heard, self.answered, self.numbers = asyncio.Event(), asyncio.Event(), count(1)

    async def api(self, request: web.Request) -> web.Response:
        method, body = request.match_info["method"], await request.json()
        if method == "getUpdates":
            self.updates = [one for one in self.updates if one["update_id"] >= body.get("offset", 0)]
            if not self.updates:
                self.heard.clear()
                with suppress(TimeoutError):
                    await asyncio.wait_for(self.heard.wait(), body["timeout"])
            return web.json_response({"ok": True, "result": self.updates})
        if method == "editMessageReplyMarkup":
            self.messages[body["message_id"]]["reply_markup"] = body["reply_markup"]
        elif method.startswith("send"):
            self.messages.append(body | {"message_id": len(self.messages), "chat": CHAT})
        if method != "answerCallbackQuery":
            self.answered.set()
        return web.json_response({"ok": True, "result": True})

    async def show(self, request: web.Request) -> web.Response:
        shown = "".join(map(_bubble, reversed(self.messages[-MOST_SHOWN:])))
        return web.Response(text=_PAGE.format(_COMMANDS, shown), content_type="text/html")

    async def hear(self, request: web.Request) -> web.Response:
        form, number = await request.post(), next(self.numbers)
        update: dict[str, Any] = {"message": {"chat": CHAT, "text": str(form.get("say"))}}
        if pressed := re.fullmatch(r"(\d+) (\S+)", str(form.get("press"))):
            query = {"id": str(number), "from": CHAT, "message": self.messages[int(pressed[1])]}
            update = {"callback_query": query | {"data": pressed[2]}}
        self.updates.append(update | {"update_id": number})
        self.heard.set()
        self.answered.clear()
        with suppress(TimeoutError):
            await asyncio.wait_for(self.answered.wait(), 3)
        raise web.HTTPSeeOther("/")


def _bubble(message: dict[str, Any]) -> str:
    """Render a message and its buttons. Its text is Telegram's HTML, which the channel has escaped."""

    def control(button: dict[str, str]) -> str:
        if "url" in button:
            return f'<a href="{escape(button["url"])}" target="_blank">{button["text"]}</a>'
        value = f"{message['message_id']} {button['callback_data']}"
        return f'<button name="press" value="{value}">{button["text"]}</button>'

    rows = message.get("reply_markup", {}).get("inline_keyboard", ())
    buttons = "".join(f"<nav>{''.join(map(control, row))}</nav>" for row in rows)
    return f"<article>{message.get('text') or message['caption']}</article>{buttons}"


@asynccontextmanager
async def simulated_chat() -> AsyncIterator[str]:
    """Serve the chat, and yield the address of its page, which is also the base of the API."""
    chat, app = _Chat(), web.Application()
    app.add_routes([web.get("/", chat.show), web.post("/", chat.hear), web.post("/{bot}/{method}", chat.api)])
    async with serving(app) as url:
        yield url
