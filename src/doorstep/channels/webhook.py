"""A JSON POST for each alert, signed as the Standard Webhooks convention has it."""

import base64
import hmac
import secrets
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime

import orjson

from doorstep.channels.contract import (
    Channel,
    NotSent,
    Recipient,
    SlowDown,
    Target,
    Undeliverable,
    has_scheme,
)
from doorstep.channels.message import Message
from doorstep.model import UsageError
from doorstep.net import Refused
from doorstep.net.guard import is_public, literal
from doorstep.net.retry import retry_after
from doorstep.net.urls import endpoint, read_url

SECRET_PREFIX = "whsec_"


def takes(url: str) -> bool:
    return has_scheme(url, "http", "https")


def parse_url(url: str) -> list[Recipient]:
    try:
        parsed = read_url(url)
    except Refused as error:
        raise UsageError(f"That is no webhook. {error}") from None
    return [Recipient("webhook", str(parsed), f"Webhook at {parsed.host_port_subcomponent}")]


def new_secret() -> str:
    return SECRET_PREFIX + base64.b64encode(secrets.token_bytes(24)).decode()


def is_plainly_private(url: str) -> bool:
    """Whether a URL's host is a private IP address or localhost, without looking it up.

    This gives an early answer. The guard has the last word, on the address that a name resolves to.
    """
    host = read_url(url).raw_host or ""
    address = literal(host)
    return not is_public(address) if address else f".{host}".endswith(".localhost")


def is_allowed_private(url: str, allow_private: Iterable[str]) -> bool:
    return any(endpoint(read_url(url)) == endpoint(read_url(f"http://{pair}")) for pair in allow_private)


async def send(target: Target, messages: Sequence[Message]) -> float:
    [message] = messages
    now = datetime.now(UTC)  # the receiver checks it against its own clock
    body = orjson.dumps({"id": message.id, **message.data, "text": message.text()})
    stamp = str(int(now.timestamp()))
    key = base64.b64decode(target.secret.removeprefix(SECRET_PREFIX))
    signature = hmac.digest(key, f"{message.id}.{stamp}.".encode() + body, "sha256")
    headers = {
        "Content-Type": "application/json",
        "Webhook-Id": message.id,
        "Webhook-Timestamp": stamp,
        "Webhook-Signature": f"v1,{base64.b64encode(signature).decode()}",
    }
    try:
        response = await target.client.send(
            "POST", target.url, data=body, headers=headers, trusted=target.trusted
        )
    except Refused:
        raise Undeliverable(
            "The webhook's address is private, or is not valid. Give a public address."
        ) from None
    if 200 <= response.status < 300:
        return 0
    if response.status == 410:
        raise Undeliverable("The webhook answered 410: it is gone for good. Give it a new address.")
    wait = retry_after(response, now)
    if response.status == 429 or (response.status == 503 and wait):
        raise SlowDown("The webhook", wait)
    advice = " Redirects are not followed: give the final URL." if 300 <= response.status < 400 else ""
    raise NotSent(f"The webhook answered {response.status}.{advice}")


# A program wants each alert apart, under its own id.
CHANNEL = Channel(takes, parse_url, send, digest_size=1)
