"""Every other service, through Apprise, which reports only whether a message went."""

import asyncio
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from doorstep.channels.contract import Channel, NotSent, Recipient, Target, has_scheme
from doorstep.channels.message import Attachment, Message, all_quiet, digest_heading, unmentioned
from doorstep.model import UsageError

GAP = 1.0
_WITH_PRIORITY = ("ntfy", "ntfys", "gotify", "gotifys", "pover")

# Apprise blocks, and a stalled service must not take the threads that database calls run on.
_THREADS = ThreadPoolExecutor(max_workers=16, thread_name_prefix="apprise")


def parse_url(url: str) -> list[Recipient]:
    return [Recipient("apprise", url, str(_service(url).service_name))]


async def send(target: Target, messages: Sequence[Message]) -> float:
    if len(messages) == 1:
        title, body = unmentioned(messages[0].heading()), _body(messages[0])
    else:
        title = digest_heading(len(messages))
        body = "\n\n".join(f"{unmentioned(message.heading())}\n{_body(message)}" for message in messages)
    url = _quietly(target.url) if all_quiet(messages) else target.url
    await asyncio.get_running_loop().run_in_executor(
        _THREADS, _notify, url, title, body or title, messages[0].attachment
    )
    return GAP


def _quietly(url: str) -> str:
    """Add a low priority to the URL, if its service has priorities. Apprise takes an option's last value."""
    return f"{url}{'&' if '?' in url else '?'}priority=low" if has_scheme(url, *_WITH_PRIORITY) else url


def _body(message: Message) -> str:
    return "\n".join([*map(unmentioned, message.lines()), *(link.url for link in message.links)])


def _notify(url: str, title: str, body: str, file: Attachment | None) -> None:
    from apprise import Apprise, NotifyFormat, OverflowMode
    from apprise.attachment.memory import AttachMemory

    service = _service(url)
    service.overflow_mode = OverflowMode.SPLIT  # a digest that is cut short would lose homes
    attach = None
    if file and service.attachment_support:
        attach = AttachMemory(content=file.html.encode(), name=file.name, mimetype="text/html")  # type: ignore[no-untyped-call]
    # Only when it is told that the body is text does Apprise escape it.
    if not Apprise(service).notify(body, title, body_format=NotifyFormat.TEXT, attach=attach):
        raise NotSent(f"{service.service_name} did not take the message.")


def _service(url: str) -> Any:
    from apprise import Apprise

    service = Apprise.instantiate(url)
    if service is None:
        raise UsageError(
            "That is not a destination. Give tgram://, discord://, mailto:// or https://, "
            "or another service's URL as Apprise spells it."
        )
    return service


# Apprise may open a local notifier, or any host or file that a URL names.
CHANNEL = Channel(lambda url: True, parse_url, send, digest_size=10, needs_trust=lambda url: True)
