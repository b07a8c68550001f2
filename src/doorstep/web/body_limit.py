"""The limit on a request's size. A route's own `max_body_size` overrides it, for those who are signed in."""

from fastapi import HTTPException, Request
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from doorstep.web.errors import answer_error
from doorstep.web.security import find_caller

LARGEST_BODY = 1_000_000


class BodyLimit:
    """Starlette's limit, with its plain-text refusal put in our format."""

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
            response = await answer_error(Request(scope), HTTPException(413, "The request is too large."))
            await response(scope, receive, send)
