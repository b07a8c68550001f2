"""One e-mail, as a page of listings."""

import re
from dataclasses import dataclass, field, replace
from email import message_from_bytes, policy
from email.message import EmailMessage

from doorstep.extract.mail.cards import Card, PrivateLink, cut_cards
from doorstep.extract.mail.public import codes_in, public_photo
from doorstep.extract.mail.roles import personal_codes, roles_of
from doorstep.extract.mail.rows import rows_of, text_as_html
from doorstep.extract.mail.wordings import names_the_search
from doorstep.extract.page.dom.document import Document, open_document
from doorstep.extract.page.dom.links import link_target
from doorstep.extract.page.reader import listing_id, source_name
from doorstep.extract.page.snippets import html_document, is_listing_url, read_snippet
from doorstep.extract.tables import content_key
from doorstep.model import DoorstepError, Hints, Listing, Page
from doorstep.normalise import read_transaction
from doorstep.profiles import Profiles

CONTENT_TYPE = "message/rfc822"
LARGEST = 10_000_000  # bytes, attachments included
LARGEST_BODY = 1_000_000
MOST_PARTS = 5000
CHEAPEST_SALE = 20_000
NO_PROPERTY = "the message advertises no home"
BY_FACTS = "mail-"  # begins the id of a listing whose advert's own id is not known

_SENDER = re.compile(r"@([A-Za-z0-9.-]{1,200})")
# Mail is often XHTML. To an HTML parser, `<title/>` makes a title of all that follows.
_SELF_CLOSED = re.compile(r"<(?:title|style|script|iframe|textarea)\b[^<>]*/>", re.IGNORECASE)
_FORWARDED_FROM = re.compile(r"\b(?:From|Von|Van|De|Da|Fra|Från|Od) ?:[^@]{0,100}@([A-Za-z0-9.-]{1,200}\w)")


@dataclass(slots=True, kw_only=True)
class Alert(Page):
    """The listings of an alert e-mail, with whatever may identify its recipient kept apart from them."""

    private_links: dict[str, PrivateLink] = field(default_factory=dict, repr=False)  # by external id
    personal_codes: set[str] = field(default_factory=set, repr=False)


def read_mail(content: bytes, hints: Hints, profiles: Profiles | None) -> Alert:
    """Read a message as a `search` if it advertises homes, and as `unreadable` if not."""
    if len(content) > LARGEST:
        raise DoorstepError(
            f"The message is {len(content):,} bytes long. The limit is {LARGEST:,}. "
            "Save it without its attachments."
        )
    if content.count(b"\n--") > MOST_PARTS:
        raise DoorstepError(
            f"The message is over the limit of {MOST_PARTS:,} parts. Save it without its attachments."
        )
    # Spaces that are added to a line's end on the way would break its soft line break.
    content = b"\n".join(line.rstrip(b" \t") for line in content.splitlines())
    try:
        message = message_from_bytes(content, policy=policy.default)
        parts = list(message.walk())  # a forwarded alert may be a message inside the message
        sender, subject = _sender(parts), str(message["Subject"] or "")
        bodies = sorted(filter(_is_a_body, parts), key=EmailMessage.get_content_subtype)
    except (RecursionError, ValueError, LookupError, AttributeError):
        raise DoorstepError(
            "The message's headers can't be read. Save it again from your mail program."
        ) from None
    best = Alert(kind="unreadable", evidence=NO_PROPERTY)
    for part in bodies:  # HTML first; the plain text may show links that the HTML hides
        if part.get_content_subtype() == "html" or not best.listings or best.private_links:
            found = _read_body(_document(part, sender), subject, hints, profiles)
            best = _joined(best, found) if part.get_content_subtype() == "html" else _better(best, found)
    if not best.listings and any(len(one.get_payload(decode=True) or b"") > LARGEST_BODY for one in bodies):
        raise DoorstepError(
            f"The message's text is over the limit of {LARGEST_BODY:,} bytes. "
            "Import the pages that it links to instead."
        )
    return best


def identify(listing: Listing, url: str, profiles: Profiles | None) -> None:
    """Give a listing its public URL, source and id. Where a crawl's id is a whole path, the code in it is."""
    listing.url, listing.source, crawled = url, source_name(url, profiles), listing_id(url, profiles)
    codes = codes_in(crawled.rpartition("/")[2]) if "/" in crawled else []
    # A bare number may be a postcode, and what follows a code may be the rest of the id.
    is_sure = len(codes) == 1 and crawled.endswith(codes[0]) and ("?" in crawled or not codes[0].isdigit())
    listing.external_id = codes[0] if is_sure else crawled


def _joined(one: Alert, other: Alert) -> Alert:
    if not (one.listings and other.listings):
        return other if other.listings else one
    known = {listing.external_id for listing in one.listings}
    one.listings += [listing for listing in other.listings if listing.external_id not in known]
    one.private_links |= other.private_links
    one.personal_codes |= other.personal_codes
    return one


def _better(html: Alert, plain: Alert) -> Alert:
    shows_more = len(plain.listings) >= len(html.listings) and not plain.private_links
    return plain if plain.listings and (shows_more or not html.listings) else html


def _is_a_body(part: EmailMessage) -> bool:
    return part.get_content_type() in ("text/html", "text/plain") and not part.is_attachment()


def _sender(parts: list[EmailMessage]) -> str:
    """The domain of the innermost message's sender, as a URL. It hints at the country."""
    written = " ".join(value for part in parts for name, value in part.raw_items() if name.lower() == "from")
    found = _SENDER.findall(written)
    return f"https://{found[-1].lower() if found else 'mail'}/"


def _document(part: EmailMessage, sender: str) -> Document:
    body = part.get_payload(decode=True)
    if not isinstance(body, bytes) or len(body) > LARGEST_BODY:
        return html_document("", sender)
    charset = part.get_content_charset()
    document = open_document(body, sender, content_type=charset and f"text/html; charset={charset}")
    is_plain = part.get_content_subtype() == "plain"
    markup = text_as_html(document.source) if is_plain else _SELF_CLOSED.sub("", document.source)
    document = html_document(markup, sender)
    document.tree.strip_tags(["style", "script"])
    forwarded = _FORWARDED_FROM.search(" ".join(document.body.text(separator=" ").split())[:1000])
    return html_document(markup, f"https://{forwarded[1].lower()}/") if forwarded else document


def _read_body(document: Document, subject: str, hints: Hints, profiles: Profiles | None) -> Alert:
    locale, rows = document.locale(hints), rows_of(document.body)
    alert = Alert(kind="search", personal_codes=personal_codes(rows, profiles))
    roles = roles_of(rows, locale, profiles, alert.personal_codes)
    search = " ".join([subject, *(row.text for row in rows if names_the_search(row.text))])[:2000]
    transaction = hints.transaction or read_transaction(search, locale)
    hints = replace(hints, country=hints.country or locale.country, transaction=transaction)
    read = [
        (card, read_snippet(card.markup, card.url or document.url, hints, profiles, locale.language))
        for card in cut_cards(roles)
    ]
    found: dict[tuple[str | None, str], Listing] = {}
    for card, listing in _homes(read, names_the_search(search), profiles):
        photos = (public_photo(photo, alert.personal_codes) for photo in card.photos)
        listing.photos = list(dict.fromkeys(filter(None, photos)))
        if card.name and (listing.title or "0")[0].isdigit() and not listing.address:
            listing.title = listing.title if card.name in f"{listing.title}" else card.name
        if card.url:
            identify(listing, card.url, profiles)
        elif card.private_link:  # it differs in every message, so the home is known by its facts
            listing.url, listing.source = None, source_name(document.url, profiles)
            listing.external_id = f"{BY_FACTS}{content_key(listing)}"
            alert.private_links[listing.external_id] = card.private_link
        key = (listing.source, listing.external_id or "")
        found[key] = max(found.get(key, listing), listing, key=lambda one: len(one.origins))
    alert.listings = list(found.values())
    return alert


def _homes(
    read: list[tuple[Card, Listing]], is_an_alert: bool, profiles: Profiles | None
) -> list[tuple[Card, Listing]]:
    """Keep the cards that are homes.

    One card that is surely a home vouches for those whose addresses look like its own.
    """

    def is_sure(card: Card, listing: Listing) -> bool:
        if card.url and is_listing_url(card.url, profiles):
            return True
        has_rooms = listing.bedrooms is not None or listing.rooms is not None
        is_likely = (listing.property_type or has_rooms) and listing.price_period != "day"
        return _describes_a_property(listing) or bool(is_an_alert and is_likely and (card.url or card.photos))

    sure = [(card, listing) for card, listing in read if is_sure(card, listing)]
    shapes = {link_target(card.url).shape for card, _ in sure if card.url}
    public_prices = {listing.price for card, listing in sure if card.url}
    # A headline repeats the price of a card, with fewer of its facts.
    shown = {listing.price for card, listing in sure if card.url or card.photos}

    def is_kept(card: Card, listing: Listing) -> bool:
        if card.url:
            return link_target(card.url).shape in shapes
        if shapes:  # a portal that shows its adverts' addresses hides those of its banners
            return bool(card.photos) and _describes_a_property(listing) and listing.price not in public_prices
        return bool(listing.price and is_sure(card, listing) and (card.photos or listing.price not in shown))

    return [(card, listing) for card, listing in read if is_kept(card, listing)]


def _describes_a_property(listing: Listing) -> bool:
    """Whether a listing has the price and enough facts of a home.

    A receipt has prices and links too, a carpet has an area, and a hotel room a price by the night.
    """
    rooms = listing.bedrooms if listing.bedrooms is not None else listing.rooms
    size = listing.area_m2 or listing.plot_m2
    costs_as_a_property = "price_period" in listing.origins or (listing.price or 0) >= CHEAPEST_SALE
    facts = sum(fact is not None for fact in (size, rooms, listing.property_type)) + costs_as_a_property
    is_measured = size is not None or rooms is not None or listing.property_type == "room"
    return listing.price is not None and listing.price_period != "day" and is_measured and facts >= 2
