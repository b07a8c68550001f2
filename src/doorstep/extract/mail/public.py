"""The part of a link that anybody may see. What is not known to be the advert's may be the recipient's."""

import re
from collections.abc import Collection
from urllib.parse import unquote, urlsplit

from doorstep.extract.mail.links import hides_its_target, is_fit_to_keep
from doorstep.extract.mail.wordings import is_private_business, manages_the_alert
from doorstep.extract.page.dom.links import link_target
from doorstep.extract.page.reader import listing_id
from doorstep.extract.page.snippets import is_listing_url
from doorstep.normalise import clean_url, external_id_of
from doorstep.profiles import Profiles

LONGEST_CODE = 16  # a longer one is more often a signature than an advert's id

# Addresses that a portal uses only in mail, and the page that each stands for.
_MAIL_ONLY = {
    r"[\w.]+\.(?:is24|immobilienscout24)\.de/(?:email/)?expose/(\d+)": "www.immobilienscout24.de/expose/{}",
    r"www\.seloger\.com/\d+/(\d+)/detail\.htm": "www.seloger.com/{}/detail.htm",
    r"www\.zillow\.com/routing/.*?/(\d+)_zpid": "www.zillow.com/homedetails/{}_zpid/",
}
_UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_WORD = re.compile(rf"{_UUID}|[^\W_]+")
_NUMBER = re.compile(r"[a-z]?\d{5,12}")
_RECORD_ID = re.compile(rf"{_UUID}|[0-9a-f]{{24}}")
_PLAIN = re.compile(r"[^\W\d_]{1,30}\d{0,3}|\d{1,5}[^\W\d_]{0,9}\d?|[a-z]{1,2}\d{1,2}[a-z]{1,2}")
_NAMES_AN_ADVERT = re.compile(
    r"\b(?:propert|listing|home|house|flat|apart|appart|room|rent|sale|detail|expos|anzeige|immo|imove|inmueb"
    r"|an+on[cs]|an+un[cz]|advert|ad\b|of+ert|ogloszen|woning|huur|koop|huis|kamer|wohnung|objek?c?t|bolig"
    r"|bostad|kohde|location|vente|achat|maison|casa|piso|vivienda|realestate|bien)",
    re.IGNORECASE,
)
_NO_ADVERT = re.compile(
    r"\b(?:log-?in|sign-?in|auth|sso|magic|token|session|verify|confirm|account|compte|konto|users?|u|profile"
    r"|my|mein|e?mail|newsletters?|alert\w*|saved\w*|search|suche|recherche|zoeken|agents?|agenc\w+"
    r"|makelaars?|branch|help|hc|blog|news|articles?|apps?)\b",
    re.IGNORECASE,
)
_ADVERT = r"(?:ad|adv|advert|ann|annonce|annuncio|anuncio|listing|property|expose|object|offer|bien|zp)"
_ID_PARAMETER = re.compile(rf"(?:{_ADVERT}[_-]?id|id[_-]?{_ADVERT})=[\w-]{{4,36}}", re.IGNORECASE)
_ID_OF = re.compile(r"([a-z]{4,}?)_?id=\d{4,12}")
_SIZE = re.compile(
    r"(?:[whqs]|width|height|size|format|fm|fit|crop|quality|auto|dpr|rule|type)=[\w$.,:%-]{1,16}"
)
_MAIL_ADDRESS = re.compile(r"@(?!\dx\.)")
_PICTURE = re.compile(r"\.(?:jpe?g|png|webp|avif)$", re.IGNORECASE)


def public_url(url: str, profiles: Profiles | None, personal: Collection[str] = ()) -> str | None:
    """The advert's own address: plain words and one id. None for any link that is not surely that.

    `personal` are the codes that the message is known to carry for its recipient.
    """
    if not is_fit_to_keep(url):
        return None
    for pattern, page in _MAIL_ONLY.items():
        if found := re.match(rf"https?://{pattern}", url):
            return f"https://{page.format(found[1])}"
    try:
        bare = _with_only_its_id(url, profiles, personal)
    except ValueError:
        return None
    known, (host, _, path) = is_listing_url(bare, profiles), unquote(bare).partition("://")[2].partition("/")
    codes = codes_in(path)
    if known is False or "@" in path or any(code in personal for code in codes_in(unquote(bare))):
        return None
    if known:
        return bare if all(code in listing_id(bare, profiles) for code in codes if len(code) > 8) else None
    if is_another_page(bare) or hides_its_target(url, profiles) or not link_target(bare).is_page:
        return None
    is_clean = all(len(code) <= LONGEST_CODE for code in codes_in(host))
    return bare if is_clean and _names_one_listing(path, codes) else None


def is_another_page(url: str) -> bool:
    """Whether a link leads to something other than an advert, such as the search, the account or an agent.

    A later step of its path overrules an earlier: `/email/expose/1234567` is an advert.
    """
    is_other = False
    for step in url.partition("?")[0].split("/")[3:]:
        if is_other and codes_in(step):
            break
        is_short = step.count("-") < 3  # a longer one is an advert's own words
        is_other = bool(is_short and _NO_ADVERT.search(step)) or (
            is_other and not _NAMES_AN_ADVERT.match(step)
        )
    return is_other or is_private_business(url) or manages_the_alert(url)


def public_photo(url: str, personal: Collection[str] = ()) -> str | None:
    """A photo's URL, or None if it may identify the recipient, as when its query says more than a size."""
    url = clean_url(url.partition("#")[2] if "#http" in url else url)  # as a mail service's proxy writes it
    (bare, _, query), written = url.partition("?"), unquote(url)
    is_plain = all(_SIZE.fullmatch(pair) for pair in query.split("&") if pair)
    is_a_file = _PICTURE.search(bare) or not hides_its_target(bare, None)
    is_personal = _MAIL_ADDRESS.search(written) or any(code in personal for code in codes_in(written))
    return url if is_fit_to_keep(url) and is_plain and is_a_file and not is_personal else None


def codes_in(text: str) -> list[str]:
    """The words that are neither language nor small numbers: ids and tokens."""
    return [word for word in _WORD.findall(text) if len(word) > 5 and not _is_plain(word)]


def _is_plain(word: str) -> bool:
    humps = len(re.findall(r"[a-z][A-Z]", word))
    return bool(_PLAIN.fullmatch(word)) and humps <= 1


def _with_only_its_id(url: str, profiles: Profiles | None, personal: Collection[str]) -> str:
    """Strip a URL of any token after the id in its path, and of every parameter but the id."""
    parts = urlsplit(url)
    steps = re.split("[;&]", parts.path)[0].split("/")
    for n, step in enumerate(steps):
        is_a_token = "@" in unquote(step) or any(_is_a_token(code, personal) for code in codes_in(step))
        if is_a_token and any(map(str.isdigit, codes_in("/".join(steps[:n])))):
            steps = steps[:n]
            break
    path = "/".join(steps)
    bare = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{path}"
    if is_listing_url(bare, profiles) or codes_in(path) or re.search(r"\d[^/]*/?$", path):
        return bare
    pairs = parts.query.split("&")
    sure = [one for one in pairs if _ID_PARAMETER.fullmatch(one) or is_listing_url(f"{bare}?{one}", profiles)]
    likely = [one for one in pairs if external_id_of(f"{bare}?{one}") == one.partition("=")[2]]
    script = steps[-1].lower()  # `room_detail.php` shows the advert that `room_id` names
    likely += [one for one in pairs if (id_of := _ID_OF.fullmatch(one)) and script.startswith(id_of[1])]
    ids = sure or (list(dict.fromkeys(likely)) if _NAMES_AN_ADVERT.search(path) else [])
    return f"{bare}?{ids[0]}" if len(ids) == 1 else bare


def _is_a_token(code: str, personal: Collection[str]) -> bool:
    return code in personal or (len(code) > LONGEST_CODE and not _RECORD_ID.fullmatch(code))


def _names_one_listing(path: str, codes: list[str]) -> bool:
    """Whether a path names one advert and nothing else.

    Of two codes in different places, either may be the recipient's.
    """
    steps = [step for step in re.split("[/?]", path) if step]
    is_named = bool(_NAMES_AN_ADVERT.search(path))
    if not codes:
        last = steps[-1] if steps else ""
        is_numbered = any(map(str.isdigit, last)) and (is_named or "-" in last)
        return len(steps) > 1 and (is_numbered or (is_named and last.count("-") >= 2))
    if len({step for step in steps if codes_in(step)}) > 1 and len(set(codes)) > 1:
        return False
    if all(map(_NUMBER.fullmatch, codes)):
        return True
    is_short = len(codes) <= 2 and all(len(code) <= LONGEST_CODE for code in codes)
    return is_named and (is_short or (len(codes) == 1 and bool(_RECORD_ID.fullmatch(codes[0]))))
