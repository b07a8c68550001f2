"""E-mail over SMTP, as text and HTML: to an address alone, or to a `mailto://` URL with its own server."""

import re
from collections.abc import Sequence
from email.headerregistry import Address
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import formatdate
from html import escape
from typing import Any
from urllib.parse import parse_qsl, quote, unquote, urlencode

from doorstep.channels.contract import Channel, NotSent, Recipient, Target, has_scheme
from doorstep.channels.message import Message, clip, digest_heading
from doorstep.channels.smtp import Server, hand_over
from doorstep.model import Remedy, UsageError

_ADDRESS = re.compile(r"[\w.!#$&'*+=^`{|}~-]+@[\w-]+(\.[\w-]+)*", re.ASCII)
_ONLY_ADDRESSES = re.compile(r"(?:mailto:(?://(?=.*@.*\.))?)?([^:/?]+)", re.IGNORECASE)
_ADVICE = "Write an e-mail destination as you@example.com or mailtos://user:password@example.com?to=ADDRESS."

NO_SERVER = "No mail server is set."
SET_A_SERVER = Remedy(
    "Set alerts.smtp_url, or give the whole mailtos:// URL.",
    on_page="Choose another service. An admin can also type a mail account to send from, as "
    "mailtos://user:password@example.com?to=ADDRESS, or set alerts.smtp_url for everybody.",
)

# Folding a long header would encode the unsubscribe link, and mail programs would no longer see it.
_POLICY = SMTP.clone(refold_source="none")


def is_bare_address(text: str) -> bool:
    return "@" in text and bool(_ONLY_ADDRESSES.fullmatch(text))


def takes(url: str) -> bool:
    return has_scheme(url, "mailto", "mailtos") or is_bare_address(url)


def parse_url(url: str) -> list[Recipient]:
    """Read an e-mail URL or addresses as one recipient each, so each is retried and unsubscribed alone."""
    if bare := _ONLY_ADDRESSES.fullmatch(url):
        recipients, query = [part.strip() for part in unquote(bare[1]).split(",")], ""
    else:
        server, recipients = read_server(url)
        query = f"?{urlencode(server._asdict())}"
    if not recipients or not all(map(_ADDRESS.fullmatch, recipients)):
        raise UsageError(_ADVICE)
    spelt = (f"{name}@{domain.lower()}" for name, domain in (one.split("@") for one in recipients))
    return [Recipient("email", f"mailto:{one}{query}", one) for one in spelt]


def read_stored(url: str) -> tuple[str, Server | None]:
    """The recipient and the server of a URL that `parse_url` made."""
    recipient, _, query = url.removeprefix("mailto:").partition("?")
    return recipient, Server(**dict(parse_qsl(query, keep_blank_values=True))) if query else None


def read_server(url: str) -> tuple[Server, list[str]]:
    """Read a `mailto://` URL as a mail server and its recipients.

    Apprise does the reading, as it knows the big providers' servers and how they spell a login.
    """
    from apprise.exception import AppriseException
    from apprise.plugins import email

    plugin: Any = email.NotifyEmail
    try:
        options = plugin.parse_url(url)
        mail = plugin(**options)
    except (AppriseException, TypeError, ValueError):
        raise UsageError(_ADVICE) from None
    if options.get("pgp_mode") not in (None, "no"):
        raise UsageError("Doorstep doesn't encrypt e-mail with PGP. Take that option out of the URL.")
    security = mail.secure_mode
    if security == "insecure" and not options.get("secure_mode"):
        security = "ssl" if mail.port == 465 else "offered"
    user, password = (mail.user, mail.password) if mail.user and mail.password else ("", "")
    recipients = [*(address for _, address in mail.targets), *sorted(mail.cc | mail.bcc)]
    return Server(mail.smtp_host, str(mail.port), security, user, password, mail.from_addr[1]), recipients


async def send(target: Target, messages: Sequence[Message]) -> float:
    recipient, own_server = read_stored(target.url)
    server = own_server or _shared_server(target)
    await hand_over(server, recipient, _compose(target, server.sender, recipient, messages))
    return 0


def _shared_server(target: Target) -> Server:
    if not target.settings.smtp_url:
        raise NotSent(NO_SERVER, SET_A_SERVER)
    return read_server(target.settings.smtp_url.get_secret_value())[0]


def new_mail(sender: str, recipient: str, subject: str, message_id: str) -> EmailMessage:
    """Start an e-mail, with the headers that all of ours have."""
    mail = EmailMessage(_POLICY)
    mail["Subject"] = subject
    mail["From"] = Address("Doorstep", *sender.rsplit("@", 1))
    mail["To"] = Address("", *recipient.rsplit("@", 1))
    mail["Date"] = formatdate(usegmt=True)
    mail["Message-ID"] = message_id
    mail["Auto-Submitted"] = "auto-generated"
    return mail


def _compose(target: Target, sender: str, recipient: str, messages: Sequence[Message]) -> EmailMessage:
    first = messages[0]
    subject = " · ".join((first.heading(100), *first.facts[:1]))
    # A subject is decoded when it is set, so an encoded word in a title could bring a line break back.
    subject = clip(subject, 150).replace("=?", "= ?")
    subject = subject if len(messages) == 1 else digest_heading(len(messages))
    mail = new_mail(sender, recipient, subject, f"<{first.id}.{len(messages)}@{sender.rpartition('@')[2]}>")
    leave = target.unsubscribe_url or f"mailto:{sender}?subject={quote(f'Unsubscribe {recipient}')}"
    mail.set_raw("List-Unsubscribe", f"<{leave}>")
    footer = "To stop these e-mails, remove this destination in Doorstep, or reply and ask."
    if target.unsubscribe_url:
        mail["List-Unsubscribe-Post"] = "List-Unsubscribe=One-Click"
        footer = f"To stop these e-mails, open {leave}"
    text = "\n\n".join([*(message.text() for message in messages), footer])
    html = "<hr>".join(_html(message) for message in messages)
    html += f'<hr><p><small><a href="{escape(leave)}">Unsubscribe</a>. {escape(footer)}</small></p>'
    mail.set_content(text, cte="base64")
    mail.add_alternative(f'<div style="font-family:sans-serif">{html}</div>', subtype="html", cte="base64")
    if first.attachment:
        mail.add_attachment(
            first.attachment.html, subtype="html", cte="base64", filename=first.attachment.name
        )
    return mail


def _html(message: Message) -> str:
    photo = f'<img src="{escape(message.photo)}" alt="" width="360">' if message.photo else ""
    lines = "<br>".join(map(escape, message.lines()))
    links = " · ".join(f'<a href="{escape(url)}">{escape(clip(name, 40))}</a>' for name, url in message.links)
    return f"<h3>{escape(message.heading())}</h3>{photo}<p>{lines}</p><p>{links}</p>"


CHANNEL = Channel(takes, parse_url, send, digest_size=100, needs_trust=lambda url: not is_bare_address(url))
