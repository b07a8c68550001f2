"""What every request passes through: the hosts that are answered, safe headers, a size limit and ETags."""

import hashlib
from urllib.parse import urlsplit

from fastapi import HTTPException, Request
from starlette.datastructures import Headers, MutableHeaders
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from doorstep.net.guard import literal
from doorstep.settings import Settings
from doorstep.web.cookies import is_https, visitor_cookie
from doorstep.web.errors import answer_error, new_problem, problem_response
from doorstep.web.security import find_caller
from doorstep.web.site import is_for_programs

LARGEST_BODY = 1_000_000

# Photos come from any portal, and tiles from any server. Nothing else may come from elsewhere.
POLICY = (
    "default-src 'self'; img-src 'self' data: https: http:; object-src 'none'; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)
_HEADERS = {
    "Content-Security-Policy": POLICY,
    # OpenStreetMap wants to know the origin. A path may hold a one-time token, so it is never sent.
    "Referrer-Policy": "strict-origin",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}
_WRONG_HOST = "This server does not answer to that name. Add it to web.allowed_hosts."


class BodyLimit:
    """Limits the size of a request's body with Starlette's middleware, and refuses in our error format."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = RequestBodyLimitMiddleware(app, LARGEST_BODY)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refused, received = False, 0

        async def receive_unless_stranger() -> Message:
            # FastAPI reads a body before it runs the guard.
            nonlocal received
            message, before = await receive(), received
            received += len(message.get("body", b""))
            if before <= LARGEST_BODY < received and await find_caller(Request(scope)) is None:
                raise HTTPException(413)
            return message

        async def send_unless_refused(message: Message) -> None:
            nonlocal refused
            refused = refused or message.get("status") == 413
            if not refused:
                await send(message)

        await self.app(scope, receive_unless_stranger, send_unless_refused)
        if refused:
            response = await answer_error(
                Request(scope),
                HTTPException(413, "The request is too large. Send a smaller file, or less text."),
            )
            await response(scope, receive, send)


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


class Shield:
    def __init__(self, app: ASGIApp, settings: Settings, own_url: str) -> None:
        self.app = app
        urls = [
            own_url,
            settings.alerts.public_url or "",
            *(f"//{name}" for name in settings.web.allowed_hosts),
        ]
        self.names = {urlsplit(url).hostname for url in urls}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        scope.setdefault("state", {})  # now, so that every copy of the scope shares it
        request, started = Request(scope), False

        async def send_with_headers(message: Message) -> None:
            nonlocal started
            if message["type"] == "http.response.start":
                started = True
                _add_headers(request, MutableHeaders(scope=message))
            await send(message)

        # A container's health check comes under whatever name the container has.
        if not self._answers_to(request.headers.get("host", "")) and scope["path"] != "/healthz":
            return await problem_response(new_problem(400, _WRONG_HOST))(scope, receive, send_with_headers)
        try:
            await self.app(scope, receive, send_with_headers)
        except Exception as error:
            if started:
                raise
            await (await answer_error(request, error))(scope, receive, send_with_headers)
        return None

    def _answers_to(self, host: str) -> bool:
        """Whether a Host header is allowed: a known name, localhost or an IP address.

        DNS rebinding needs a name that somebody else controls, which an address never is.
        """
        try:
            name = urlsplit(f"//{host}").hostname
        except ValueError:
            return False
        return bool(name and (name in self.names or f".{name}".endswith(".localhost") or literal(name)))


def _add_headers(request: Request, headers: MutableHeaders) -> None:
    for name, value in _HEADERS.items():
        headers.setdefault(name, value)
    # Back shows what a browser has stored without asking, even after its user has signed out.
    is_program = "authorization" in request.headers and is_for_programs(request)
    headers.setdefault("Cache-Control", "private, no-cache" if is_program else "no-store")
    if is_https(request):
        headers.setdefault("Strict-Transport-Security", "max-age=31536000")
    if cookie := visitor_cookie(request):
        headers.append("Set-Cookie", cookie)
