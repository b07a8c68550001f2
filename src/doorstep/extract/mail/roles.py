"""What each row of a message is for: an advert's link, a price, the search's criteria, the footer."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from urllib.parse import unquote

from doorstep.extract.mail import wordings
from doorstep.extract.mail.links import hides_its_target, is_fit_to_keep, unwrap
from doorstep.extract.mail.public import codes_in, is_another_page, public_url
from doorstep.extract.mail.rows import Row
from doorstep.extract.page.dom.links import link_target
from doorstep.extract.page.snippets import is_listing_url
from doorstep.normalise import Locale, find_areas, find_counts, find_prices
from doorstep.profiles import Profiles

LONGEST_LINE = 300
LONGEST_HEADING = 90
_LABELLED = re.compile(r"\w+ ?: ")
_SIGNS_IN = re.compile(r"/(?:auto-?)?(?:log-?in|sign-?in|auth|sso|magic)", re.IGNORECASE)
_TITLE = re.compile(r"T[ií]t(?:le|el|re|ulo|olo) ?: ")


@dataclass(slots=True)
class Role:
    row: Row
    advert: str | None = None  # the public address of the advert that it links to
    private_link: str | None = None  # one that may lead to an advert, and may name the recipient
    leads_elsewhere: bool = False
    is_frame: bool = False  # the greeting, the search's criteria, or a way to manage the alert
    is_button: bool = False
    has_price: bool = False
    has_size: bool = False
    heads_suggestions: bool = False

    @property
    def is_labelled(self) -> bool:
        return bool(_LABELLED.match(self.row.text))

    @property
    def is_the_title(self) -> bool:
        return bool(_TITLE.match(self.row.text))

    @property
    def is_a_name(self) -> bool:
        """Whether the row may be a title or an address."""
        is_figure = len(self.row.text) < 35 and (self.has_price or self.has_size)
        return len(self.row.text) >= 5 and not (self.is_button or is_figure)


def personal_codes(rows: list[Row], profiles: Profiles | None) -> set[str]:
    """The codes that may identify the recipient: in links that manage the alert, or shared by adverts."""
    links = {unwrap(url, profiles): label for row in rows for url, label in row.links.items()}
    managing = {url for url, label in links.items() if wordings.manages_the_alert(url, label)}
    pages = (public_url(url, profiles) for url in links.keys() - managing)
    adverts = {link_target(page).listing: page for page in pages if page}
    shared = Counter(code for page in adverts.values() for code in set(codes_in(page)) if len(code) > 6)
    personal = {code for code, count in shared.items() if count == len(adverts) > 2}
    own = {code for page in adverts.values() if len(codes := codes_in(page)) == 1 for code in codes}
    for url in managing:  # "Not interested" names an advert beside the recipient
        named = set(codes_in(unquote(url).split("/", 3)[-1]))
        personal |= named - own or named
    return personal


def roles_of(rows: list[Row], locale: Locale, profiles: Profiles | None, personal: set[str]) -> list[Role]:
    roles = [_role(row, locale, profiles, personal) for row in rows]
    for label, role in pairwise(roles):
        words = label.row.text.split()
        introduces = len(words) <= 3 or (len(words) <= 6 and words[-1].endswith(":") and not role.row.links)
        if introduces and wordings.names_the_search(label.row.text):
            role.is_frame |= not (role.advert or role.row.photo or role.heads_suggestions)
    # A card links to its agent once, and to its advert from the photo, the title and the price.
    counts = Counter(role.advert for role in roles if role.advert)
    most = {_section(url): count for url, count in reversed(counts.most_common())}
    for role in roles:
        is_aside = role.advert and most[_section(role.advert)] <= max(most.values()) / 2
        if role.advert and is_aside and not (role.has_price or is_listing_url(role.advert, profiles)):
            role.advert, role.leads_elsewhere = None, True
    return roles


def _role(row: Row, locale: Locale, profiles: Profiles | None, personal: set[str]) -> Role:
    role, text = Role(row), row.text[:LONGEST_LINE]
    role.is_frame = wordings.names_the_search(text) or wordings.addresses_the_reader(text)
    if any(map(str.isdigit, text)):
        prices = [price for price in find_prices(text, locale) if price.role == "asking"]
        role.has_size = bool(find_areas(text, locale) or find_counts(text, locale))
        is_bounded = any(one.upper or wordings.is_a_bound(text, one.span) for one in prices[:1])
        role.is_frame |= is_bounded or (role.has_size and wordings.says_at_least(text))
        role.has_price = bool(prices)
    is_a_label = any(len(label) > len(text) - 4 for label in row.links.values())
    role.is_button = is_a_label and not (role.has_price or role.has_size) and wordings.is_a_button(text)
    for written, label in row.links.items():
        if not is_fit_to_keep(url := unwrap(written, profiles)):
            continue
        if not (role.has_price or role.has_size) and wordings.manages_the_alert(url, label):
            role.is_frame = True
        elif page := public_url(url, profiles, personal):
            role.advert = role.advert or page
        elif not _may_lead_to_a_listing(url, profiles):
            role.leads_elsewhere = True
        elif not (wordings.does_more_than_show(label) or wordings.manages_the_alert(url, label[-60:])):
            role.private_link = role.private_link or url
    if role.advert:
        role.is_frame = role.leads_elsewhere = False
    elif not (role.is_button or role.has_price) and len(text) <= LONGEST_HEADING:
        is_phrase = row.is_heading or " " in text
        role.heads_suggestions = is_phrase and bool(locale.words.similar.find(text))
    return role


def _may_lead_to_a_listing(url: str, profiles: Profiles | None) -> bool:
    if hides_its_target(url, profiles) or _SIGNS_IN.search(url.partition("?")[0]):
        return True
    has_code = codes_in(unquote(link_target(url).url).split("/", 3)[-1])
    return bool(has_code) and link_target(url).is_page and not is_another_page(url)


def _section(url: str) -> str:
    """A URL's host and first folder."""
    return "/".join(url.partition("?")[0].split("/")[2:-1][:2])
