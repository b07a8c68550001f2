"""Every channel, and which one a URL belongs to."""

from doorstep.channels import apprise, discord, mail, telegram, webhook
from doorstep.channels.contract import Channel, Recipient
from doorstep.model import UsageError

LONGEST_URL = 2000

# The first that takes a URL has it, and Apprise takes any. Each name is also a queue of the cluster.
CHANNELS: dict[str, Channel] = {
    "telegram": telegram.CHANNEL,
    "discord": discord.CHANNEL,
    "email": mail.CHANNEL,
    "webhook": webhook.CHANNEL,
    "apprise": apprise.CHANNEL,
}


def trimmed(url: str) -> str:
    url = url.strip()
    if not url.isprintable() or len(url.encode()) > LONGEST_URL:
        raise UsageError(f"A destination is one line of at most {LONGEST_URL:,} characters.")
    return url


def read_recipients(url: str) -> list[Recipient]:
    """Each recipient that a URL names. No error quotes the URL."""
    url = trimmed(url)
    return _channel_of(url).parse_url(url)


def needs_trust(url: str) -> bool:
    url = trimmed(url)
    return _channel_of(url).needs_trust(url)


def _channel_of(url: str) -> Channel:
    return next(channel for channel in CHANNELS.values() if channel.takes(url))
