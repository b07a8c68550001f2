"""Read-only tools for assistants, over the Model Context Protocol. Only `server` needs the SDK."""

from collections.abc import Awaitable, Callable
from importlib.util import find_spec

from fastapi import APIRouter, Response
from starlette.types import Receive, Scope, Send

from doorstep.model import MissingExtra
from doorstep.web.security import Reader
from doorstep.web.site import TheInstallation

router = APIRouter(include_in_schema=False)


def require_sdk() -> None:
    if find_spec("mcp") is None:
        raise MissingExtra("assistants", "Serving an assistant")


class _HandedOver(Response):
    """A response that hands the request to the SDK, which reads and answers it."""

    def __init__(self, answer: Callable[[Scope, Receive, Send], Awaitable[None]]) -> None:
        super().__init__()
        self.answer = answer

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self.answer(scope, receive, send)


@router.post("/mcp")
async def answer_assistant(installation: TheInstallation, caller: Reader) -> Response:
    """Answer an MCP request. As on any route, the API's keys, limits and allowed hosts hold."""
    require_sdk()
    from doorstep.web.assistants.server import over_http

    return _HandedOver(over_http(installation, caller))
