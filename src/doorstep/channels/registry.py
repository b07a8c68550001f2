"""Which channel a URL belongs to."""

from collections.abc import Callable

from doorstep.channels import apprise, discord, mail, telegram, webhook
from doorstep.channels.contract import Channel, Recipient
from doorstep.channels.mail import is_bare_address, parse_url
from doorstep.model import UsageError

LONGEST_URL = 2000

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
    return _reader(url)(url)


def needs_trust(url: str) -> bool:
    """Whether Apprise would read it: that may open a local notifier, or any host or file that it names."""
    url = trimmed(url)
    return _reader(url) in (apprise.parse_url, parse_url) and not is_bare_address(url)


def _reader(url: str) -> Callable[[str], list[Recipient]]:
    scheme = url.partition(":")[0].lower()
    if scheme == "tgram":
        return telegram.parse_url
    if scheme in ("discord", "discord-dm") or discord.WEBHOOK.fullmatch(url):
        return discord.parse_url
    if scheme in ("mailto", "mailtos") or is_bare_address(url):
        return parse_url
    if scheme in ("http", "https"):
        return webhook.parse_url
    return apprise.parse_url
