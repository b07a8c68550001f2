"""The one guarded HTTP client, and the politeness that it owes each host."""

from doorstep.net.client import Client, open_client
from doorstep.net.errors import Challenged, Disallowed, FetchError, Paused, Refused, TooLarge, Unreachable
from doorstep.net.messages import Response
from doorstep.net.wire import Transport

__all__ = [
    "Challenged",
    "Client",
    "Disallowed",
    "FetchError",
    "Paused",
    "Refused",
    "Response",
    "TooLarge",
    "Transport",
    "Unreachable",
    "open_client",
]
