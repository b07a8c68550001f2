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
    r"(?:ablink|clicks?|clk|ct|e|em|e?mail|go|l|links?|r|t|track|tracking|trk|url)\d*\.[^.]+\."
    r"|.*\.(?:sendgrid\.net|list-manage\.com|awstrack\.me|mjt\.lu|hubspotlinks\.com|exct\.net)$"
)
_COUNTING_PATH = re.compile(r"https?://[^/]+(?:/[^/?]+)?/(?:clicks?|track|redirect|c|r)(?:[/?.]|$)")
_WITHOUT_SCHEME = re.compile(r"(?:[a-z\d-]+\.){2,}[a-z]{2,}/")
_ONWARD = re.compile(r"[?&](?:next|redirect\w*|target\w*|to|url)=((?:/|%2F)[^&#]+)", re.IGNORECASE)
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
    """Whether a link can be stored. One that the database refuses would hold up all later mail."""
    return is_web_url(url) and url.isprintable() and len(url.encode()) <= LONGEST_KEPT


def _is_a_counter(url: str) -> bool:
    return bool(_COUNTING_HOST.match(source_of(url)) or _COUNTING_PATH.match(url))


def _is_a_listing(url: str, profiles: Profiles | None) -> bool:
    """Whether a link is an advert's own, so that a URL in its query is no redirect."""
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
    if onward := _ONWARD.search(url):
        yield "/".join(address.split("/")[:3]) + unquote(onward[1])
    if _is_a_counter(url):
        yield from (f"https://{part}" for part in map(unquote, parts) if _WITHOUT_SCHEME.match(part))
    for encoded in _ENCODED.findall(unquote(url)):
        with suppress(ValueError):
            text = base64.urlsafe_b64decode(f"{encoded}==").decode()
            yield from _URL_IN_JSON.findall(text.replace("\\", ""))
