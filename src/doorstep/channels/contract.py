"""What every sender is given, how it keeps to a service's pace, and how it says that a message did not go."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from math import isfinite
from typing import Any, NamedTuple

import orjson
from aiohttp import FormData

from doorstep.channels.message import Attachment, Message
from doorstep.model import DoorstepError
from doorstep.net import Client, Response
from doorstep.settings.sections import AlertSettings

LONGEST_WAIT = 86_400.0


class Recipient(NamedTuple):
    channel: str  # its name in `registry.CHANNELS`
    url: str  # in one spelling, so that adding it twice makes one destination
    label: str  # holds no secret


@dataclass(frozen=True, kw_only=True)
class Target:
    client: Client
    settings: AlertSettings
    destination_id: int
    url: str = field(repr=False)
    secret: str = field(repr=False)
    trusted: bool
    memory: dict[str, str]  # a sender may add to it; it is kept even if the send fails
    unsubscribe_url: str | None = field(repr=False)


class Channel(NamedTuple):
    takes: Callable[[str], bool]  # whether a URL is meant for this channel, even if it is mistyped
    parse_url: Callable[[str], list[Recipient]]
    # Sends one message, or several as one digest. Returns the seconds to leave before the next.
    send: Callable[[Target, Sequence[Message]], Awaitable[float]]
    digest_size: int
    # Whether sending to a URL goes round the address guard, so that only an admin may add it.
    needs_trust: Callable[[str], bool] = lambda url: False


class NotSent(DoorstepError):
    """A message did not go, but may later. The text is stored and shown, so it holds no URL or token."""


class Undeliverable(NotSent):
    """Nothing will reach this destination until its owner does something."""


class SlowDown(NotSent):
    def __init__(self, service: str, seconds: object, *, everywhere: bool = False) -> None:
        super().__init__(f"{service} asked for a pause.")
        self.seconds = read_seconds(seconds) or 1.0
        self.everywhere = everywhere  # for all of this channel's destinations


def has_scheme(url: str, *schemes: str) -> bool:
    return url.partition(":")[0].lower() in schemes


def read_seconds(value: Any) -> float:
    """A wait that a service gave; 0 if it makes no sense."""
    try:
        seconds = float(value)
    except (TypeError, ValueError):
        return 0
    return min(max(seconds, 0), LONGEST_WAIT) if isfinite(seconds) else 0


def json_object(response: Response) -> dict[str, Any]:
    """A response's JSON object. Empty if the body is something else, such as a gateway's error page."""
    try:
        body = orjson.loads(response.body)
    except orjson.JSONDecodeError:
        return {}
    return body if isinstance(body, dict) else {}


def upload(fields: Mapping[str, object], name: str, attachment: Attachment) -> FormData:
    """A form whose field of this name holds a file."""
    form = FormData({key: str(value) for key, value in fields.items()}, quote_fields=False)
    form.add_field(name, attachment.html.encode(), filename=attachment.name, content_type="text/html")
    return form


class Pace:
    """Spaces this process's requests. Between processes, the service's own 429 does it."""

    def __init__(self, per_second: float) -> None:
        self._gap, self._free_at = 1 / per_second, 0.0

    async def turn(self) -> None:
        now = time.monotonic()
        start = max(now, self._free_at)
        self._free_at = start + self._gap
        await asyncio.sleep(start - now)
