"""A local HTTP server that answers as a test tells it to, and remembers what it was asked."""

import json
from dataclasses import dataclass
from email import message_from_bytes, policy

from aiohttp import web

from tests.support.threads import in_thread


@dataclass(frozen=True)
class Reply:
    body: str | bytes = ""
    status: int = 200
    headers: dict | None = None

    def response(self):
        body = self.body.encode() if isinstance(self.body, str) else self.body
        headers = {"Content-Type": "text/html; charset=utf-8"} | (self.headers or {})
        return web.Response(body=body, status=self.status, headers=headers)


def redirect(location, status=302):
    return Reply(status=status, headers={"Location": location})


@dataclass(frozen=True)
class Received:
    method: str
    host: str
    path: str  # with its query, as sent
    headers: dict
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


async def fields_of(request):
    """Those of a JSON body or of a form. A file is its name and its text."""
    if request.content_type != "multipart/form-data":
        return await request.json()
    head = f"Content-Type: {request.headers['Content-Type']}\r\n\r\n".encode()
    fields = {}
    for part in message_from_bytes(head + await request.read(), policy=policy.HTTP).iter_parts():
        text, name = part.get_payload(decode=True).decode(), part.get_filename()
        fields[part.get_param("name", header="content-disposition")] = (name, text) if name else text
    return fields


class Server:
    """`async with Server() as server: server.on("/a", Reply(status=503), "<p>Back</p>")`"""

    def __init__(self, tls=None):
        self.received = []
        self._tls = tls
        self._replies = {}

    def on(self, path, *replies):
        """Answers a path with each reply in turn, and then with the last one for good.

        The path may have a query, may start with a host, or may be "*". A reply is a `Reply`, a body, or an
        aiohttp handler. Everything else is a 404.
        """
        self._replies[path] = list(replies)
        return self.url + path

    @property
    def paths(self):
        """What was asked for, apart from robots.txt."""
        return [request.path for request in self.received if request.path != "/robots.txt"]

    async def __aenter__(self):
        server = web.Server(self._answer, access_log=None, handler_cancellation=True)
        self._runner = web.ServerRunner(server, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, ssl_context=self._tls).start()
        self.port = self._runner.addresses[0][1]
        self.url = f"{'https' if self._tls else 'http'}://127.0.0.1:{self.port}"
        return self

    async def __aexit__(self, *_):
        await self._runner.cleanup()

    async def _answer(self, request):
        host, whole = request.host, request.rel_url.raw_path_qs
        self.received.append(Received(request.method, host, whole, request.headers, await request.read()))
        keys = (host + whole, whole, host + request.path, request.path, "*")
        replies = next((self._replies[key] for key in keys if key in self._replies), [Reply(status=404)])
        reply = replies.pop(0) if len(replies) > 1 else replies[0]
        if callable(reply):
            reply = await reply(request)
        if isinstance(reply, str | bytes):
            reply = Reply(reply)
        return reply.response() if isinstance(reply, Reply) else reply


def server_in_thread(**options):
    """For a test that blocks."""
    return in_thread(Server(**options))
