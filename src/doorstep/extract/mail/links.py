"""Where a link leads, found without fetching it."""

import base64
import re
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import unquote

from doorstep.extract.page.snippets import is_listing_url
from doorstep.normalise import external_id_of, is_web_url, source_of
from doorstep.profiles import Profiles

MOST_WRAPPERS = 5
LONGEST = 8000
LONGEST_KEPT = 2048

_COUNTING_HOST = re.compile(
    r"(?:ablink|click|clicks|clk|ct|e|em|email|go|l|link|links|mail|r|t|track|tracking|trk|url\d+)\.[^.]+\."
    r"|.*\.(?:sendgrid\.net|list-manage\.com|awstrack\.me|mjt\.lu|hubspotlinks\.com|exct\.net)$"
)
_COUNTING_PATH = re.compile(r"https?://[^/]+(?:/[^/?]+)?/(?:click|clicks|track|redirect|c)(?:[/?.]|$)")
_HOUSEKEEPING = re.compile(
    r"unsub|opt.?out|preferences|stop (?:these|this|alert)|afmeld|uitschrijv|abmeld|abbestell"
    r"|d[ée]sabonn|d[ée]sinscri"
    r"|darse de baja|darte de baja|cancelar|disiscriv|annulla"
    r"|wypisz|rezygn|avregistr|avslut|peru(?:uta)? tilaus|отпис",
    re.IGNORECASE,
)
_PRIVATE_BUSINESS = re.compile(
    r"\b(?:mortgage|hypothe\w+|insurance|invoice|booking|reservation|order|statement|tenancy|valuation)s?/",
    re.IGNORECASE,
)
_PROOFPOINT = re.compile(r"https?://[^/]+/v3/__(https?://.+)__;")
_ENCODED = re.compile(r"(?:aHR0c|eyJ)[\w+-]{16,}")  # "http" or a JSON object, in base64
_URL_IN_JSON = re.compile(r"""https?://[^\s"]+""")


def unwrap(url: str, profiles: Profiles | None) -> str:
    """The target of a click counter's or a mail scanner's link, where the link holds it."""
    for _ in range(MOST_WRAPPERS):
        if len(url) > LONGEST or _is_a_listing(url, profiles):
            break
        inner = next(filter(is_web_url, _targets_in(url)), None)
        if inner is None:
            break
        url = inner
    return url


def hides_its_target(url: str, profiles: Profiles | None) -> bool:
    """Whether this is a click counter's link, which only its server can resolve."""
    return _is_a_counter(url) and not is_listing_url(url, profiles)


def is_fit_to_keep(url: str) -> bool:
    """Anybody can write a link, and one that the database refuses would hold up all that follows it."""
    return is_web_url(url) and url.isprintable() and len(url.encode()) <= LONGEST_KEPT


def is_housekeeping(url: str, label: str) -> bool:
    """Whether a link manages the subscription. It is no advert's, and fetching it might end the alerts."""
    return bool(_HOUSEKEEPING.search(f"{label[:200]} {url.partition('?')[0]}"))


def is_private_business(url: str) -> bool:
    """A lender's or an insurer's letter has a home's price and rooms too, and must never be stored."""
    return bool(_PRIVATE_BUSINESS.search(url.partition("?")[0]))


def _is_a_counter(url: str) -> bool:
    return bool(_COUNTING_HOST.match(source_of(url)) or _COUNTING_PATH.match(url))


def _is_a_listing(url: str, profiles: Profiles | None) -> bool:
    """Then a URL in its query only says where the visitor came from."""
    if (known := is_listing_url(url, profiles)) is not None:
        return known
    address = url.partition("?")[0]
    is_numbered = external_id_of(address).isdigit()
    return is_numbered and not _is_a_counter(url) and "http" not in address[4:]


def _targets_in(url: str) -> Iterator[str]:
    if scanned := _PROOFPOINT.match(url):
        yield scanned[1]
    address, _, query = url.partition("#")[0].partition("?")
    parts = [*(pair.split("=", 1)[-1] for pair in query.split("&")), *address.split("/")[3:]]
    for part in parts:
        yield unquote(part)
        yield unquote(unquote(part))
    for encoded in _ENCODED.findall(unquote(url)):
        with suppress(ValueError):
            text = base64.urlsafe_b64decode(f"{encoded}==").decode()
            yield from _URL_IN_JSON.findall(text.replace("\\", ""))
