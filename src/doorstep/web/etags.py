"""An ETag on each of the API's answers to a GET, and a 304 for a client that has that answer."""

import hashlib

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send


class ETags:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["method"] != "GET" or not scope["path"].startswith("/api/"):
            return await self.app(scope, receive, send)
        waiting: list[Message] = []

        async def send_tagged(message: Message) -> None:
            if message["type"] == "http.response.start" and message["status"] == 200:
                waiting.append(message)
                return
            if waiting:
                start = waiting.pop()
                if not message.get("more_body"):  # a stream is passed on as it comes
                    _tag(Headers(scope=scope), start, message)
                await send(start)
            await send(message)

        return await self.app(scope, receive, send_tagged)


def _tag(asked: Headers, start: Message, body: Message) -> None:
    headers = MutableHeaders(scope=start)
    headers["ETag"] = tag = f'"{hashlib.blake2b(body.get("body", b""), digest_size=12).hexdigest()}"'
    # A proxy that compresses the answer marks its tag as weak.
    known = {one.strip().removeprefix("W/") for one in asked.get("if-none-match", "").split(",")}
    if known & {tag, "*"}:
        start["status"], body["body"] = 304, b""
        del headers["Content-Length"], headers["Content-Type"]
