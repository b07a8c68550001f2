"""One e-mail, as a page of listings."""

import re
from email import message_from_bytes, policy
from email.message import EmailMessage
from html import escape

from doorstep.extract.mail.cards import Cutter
from doorstep.extract.mail.links import hides_its_target
from doorstep.extract.page.dom.document import Document, open_document
from doorstep.extract.page.reader import listing_id, source_name
from doorstep.extract.page.snippets import html_document, is_listing_url, read_snippet
from doorstep.extract.tables import content_key
from doorstep.model import DoorstepError, Hints, Listing, Page
from doorstep.normalise import clean_url
from doorstep.profiles import Profiles

CONTENT_TYPE = "message/rfc822"
LARGEST = 10_000_000  # bytes, attachments included
LARGEST_BODY = 1_000_000
MOST_PARTS = 5000
CHEAPEST_SALE = 20_000
NO_PROPERTY = "the message advertises no home"

_URL = re.compile(r"""<?(https?://[^\s<>"]*[^\s<>".,;:)\]])>?""")
_SENDER = re.compile(r"@([A-Za-z0-9.-]{1,200})")


def read_mail(content: bytes, hints: Hints, profiles: Profiles | None) -> Page:
    """`search` if the message advertises homes, and `unreadable` for all other mail."""
    if len(content) > LARGEST:
        raise DoorstepError(f"The message is {len(content):,} bytes long. The limit is {LARGEST:,}.")
    if content.count(b"\n--") > MOST_PARTS:
        raise DoorstepError(f"The message is over the limit of {MOST_PARTS:,} parts.")
    try:
        message = message_from_bytes(content, policy=policy.default)
        bodies = [(part, _sender(message)) for part in message.walk() if _is_a_body(part)]
    except (RecursionError, ValueError, LookupError, AttributeError):
        raise DoorstepError("The message's headers can't be read.") from None
    for subtype in ("html", "plain"):  # a forwarded alert may be a message inside the message
        found = [
            listing
            for part, sender in bodies
            if part.get_content_subtype() == subtype
            for listing in _listings(_document(part, sender), hints, profiles)
        ]
        if found:
            distinct = {(one.source, one.external_id): one for one in reversed(found)}
            return Page(kind="search", listings=list(reversed(distinct.values())))
    if any(len(part.get_payload(decode=True) or b"") > LARGEST_BODY for part, _ in bodies):
        raise DoorstepError(f"The message's text is over the limit of {LARGEST_BODY:,} bytes.")
    return Page(kind="unreadable", evidence=NO_PROPERTY)


def identify(listing: Listing, url: str, profiles: Profiles | None) -> None:
    """As a crawl would."""
    listing.url = clean_url(url)
    listing.source, listing.external_id = source_name(url, profiles), listing_id(url, profiles)
    if is_listing_url(bare := listing.url.partition("?")[0], profiles):
        listing.url = bare  # the query may name the recipient


def _is_a_body(part: EmailMessage) -> bool:
    return part.get_content_type() in ("text/html", "text/plain") and not part.is_attachment()


def _sender(message: EmailMessage) -> str:
    """As a URL: its domain hints at the country."""
    written = " ".join(value for name, value in message.raw_items() if name.lower() == "from")
    found = _SENDER.findall(written)
    return f"https://{found[-1].lower() if found else 'mail'}/"


def _document(part: EmailMessage, sender: str) -> Document:
    body = part.get_payload(decode=True)
    if not isinstance(body, bytes) or len(body) > LARGEST_BODY:
        return html_document("", sender)
    charset = part.get_content_charset()
    document = open_document(body, sender, content_type=charset and f"text/html; charset={charset}")
    if part.get_content_subtype() == "plain":
        return html_document(_as_html(document.source), sender)
    document.tree.strip_tags(["style", "script"])
    return document


def _as_html(text: str) -> str:
    lines = [line.lstrip("> \t").rstrip() for line in text.splitlines()]
    paragraphs = re.split(r"\n(?:[-=_*]*\n)+", "\n".join(lines))
    return "".join(f"<div>{''.join(map(_line, one.splitlines()))}</div>" for one in paragraphs)


def _line(line: str) -> str:
    pieces = [escape(piece) for piece in _URL.split(line)]
    pieces[1::2] = [f'<a href="{url}"></a>' for url in pieces[1::2]]
    return f"<p>{''.join(pieces)}</p>"


def _listings(document: Document, hints: Hints, profiles: Profiles | None) -> list[Listing]:
    locale, found = document.locale(hints), []
    hints = Hints(
        country=hints.country or locale.country, currency=hints.currency, transaction=hints.transaction
    )
    for card in Cutter(locale, profiles).cards(document.body):
        is_hidden = hides_its_target(card.url, profiles)
        listing = read_snippet(
            card.markup, document.url if is_hidden else card.url, hints, profiles, locale.language
        )
        if not (is_listing_url(card.url, profiles) or _describes_a_property(listing)):
            continue
        identify(listing, card.url, profiles)
        if is_hidden:  # its token differs in every message, so the home is known by its facts
            listing.source, listing.external_id = (
                source_name(document.url, profiles),
                f"mail-{content_key(listing)}",
            )
        found.append(listing)
    return found


def _describes_a_property(listing: Listing) -> bool:
    """A receipt has prices and links too, a carpet has an area, and a hotel room a price by the night."""
    rooms = listing.bedrooms if listing.bedrooms is not None else listing.rooms
    size = listing.area_m2 or listing.plot_m2
    costs_as_a_property = "price_period" in listing.origins or (listing.price or 0) >= CHEAPEST_SALE
    facts = sum(fact is not None for fact in (size, rooms, listing.property_type)) + costs_as_a_property
    is_measured = size is not None or rooms is not None or listing.property_type == "room"
    return listing.price is not None and listing.price_period != "day" and is_measured and facts >= 2
