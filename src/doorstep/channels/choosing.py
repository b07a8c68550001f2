"""Which channel a URL belongs to."""

from collections.abc import Callable

from doorstep.channels import discord, mail, mail_url, others, telegram, webhook
from doorstep.channels.contract import Address, Channel
from doorstep.model import UsageError

LONGEST_URL = 2000

CHANNELS: dict[str, Channel] = {
    "telegram": telegram.CHANNEL,
    "discord": discord.CHANNEL,
    "email": mail.CHANNEL,
    "webhook": webhook.CHANNEL,
    "apprise": others.CHANNEL,
}


def trimmed(url: str) -> str:
    url = url.strip()
    if not url.isprintable() or len(url.encode()) > LONGEST_URL:
        raise UsageError(f"A destination is one line of at most {LONGEST_URL:,} characters.")
    return url


def read_addresses(url: str) -> list[Address]:
    """Each recipient that a URL names. No error quotes the URL."""
    url = trimmed(url)
    return _reader(url)(url)


def needs_trust(url: str) -> bool:
    """Whether Apprise would read it: that may open a local notifier, or any host or file that it names."""
    url = trimmed(url)
    return _reader(url) in (others.addresses, mail_url.addresses) and not mail_url.is_bare_address(url)


def _reader(url: str) -> Callable[[str], list[Address]]:
    scheme = url.partition(":")[0].lower()
    if scheme == "tgram":
        return telegram.addresses
    if scheme in ("discord", "discord-dm") or discord.WEBHOOK.fullmatch(url):
        return discord.addresses
    if scheme in ("mailto", "mailtos") or mail_url.is_bare_address(url):
        return mail_url.addresses
    if scheme in ("http", "https"):
        return webhook.addresses
    return others.addresses
