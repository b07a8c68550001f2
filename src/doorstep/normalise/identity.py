"""What stays the same about an advert's URL when its tracking parameters or its slug change."""

import re
from functools import lru_cache
from urllib.parse import unquote, urlsplit

# More often a price than an id. Stored external ids rest on this rule.
ROUND_NUMBER = re.compile(r"(?<!\d)(?=\d{5})[1-9]\d{0,3}0{3,}(?!\d)")

_TRACKING = re.compile(
    r"utm_.*|mc_[ce]id|pk_.*|mtm_.*|_ga|_gl|_hs.*|hsa_.*|gad_.*|[gdy]clid|gclsrc|[gw]braid|fbclid|msclkid|ttclid"
    r"|twclid|igshid|srsltid|mkt_tok|xtor|cmpid|referr?er|tracking_?id|phpsessid|jsessionid",
    re.IGNORECASE,
)
_WEB_URL = re.compile(r"(?i:https?)://[^\s/?#\\]++(?:[/?#]|$)")
_PLAIN_HOST = re.compile(r"https?://([a-z\d.-]+)/")
_ID_PARAMETER = re.compile(
    r"(?:listing|property|prop|object|obj|objekt|ad|advert|offer|item|estate|expose|annonce|immo|home|house"
    r"|unit|kohde)?[_-]?id|finnkode|adno|mls(?:_?(?:id|number))?|id_?(?:annonce|bien|inmueble|imovel)"
)
_BETWEEN_WORDS = re.compile(r"[-_,.+~ ]")
_MAY_HOLD_ID = re.compile(r"\d|ID")
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_EXTENSION = re.compile(r"\.(?:s?html?|php|aspx?|jsp|cfm|do)$", re.IGNORECASE)
_HEX = re.compile(r"(?=.*\d)[0-9a-f]{8,}")
_CODE = re.compile(r"[A-Za-z]{0,6}\d{6,}[A-Za-z]{0,3}")
_RANDOM = re.compile(r"(?=.*\d)(?=.*[a-z])(?=.*[A-Z].*[A-Z])[A-Za-z0-9]{7,}|ID(?=.*[a-z\d])[A-Za-z0-9]{4,}")
_TOKEN = re.compile(r"(?![0-9a-f]{24}$)(?=.*[A-Za-z])[A-Za-z0-9]{12,}")  # 24 hex digits are a MongoDB id
_SHORT_ID = re.compile(r"(?<![^\W_])\d{4,6}(?![^\W_])")
_DATE = re.compile(r"20[0-3]\d(?:0[1-9]|1[0-2])(?:[0-2]\d|3[01])")
# How the visitor came to an advert.
_PAGE_STATE = re.compile(
    r"page|pos|position|index|offset|rank|sort(?:_?by)?|lang|locale|source|(?:\w+[_-])?from|channel"
    r"|(?:search|session|query)[_-]?(?:id|identifier|results|key|token)|(?:back|return)[_-]?(?:url|to|link)"
)


def is_web_url(url: str) -> bool:
    return bool(_WEB_URL.match(url))


def clean_url(url: str) -> str:
    """A URL without tracking parameters or fragment.

    A fragment that is an app's route (`#/flat/12`) stays.
    """
    url = url.strip()
    if "?" not in url and "#" not in url and ";" not in url:
        return url
    address, _, fragment = url.partition("#")
    path, _, query = address.partition("?")
    kept = [pair for pair in query.split("&") if pair and not _TRACKING.fullmatch(pair.partition("=")[0])]
    route = (
        f"#{fragment}" if fragment.startswith(("/", "!")) and fragment.partition("?")[0].strip("/!") else ""
    )
    return path.partition(";jsessionid=")[0] + (f"?{'&'.join(kept)}" if kept else "") + route


def source_of(url: str) -> str:
    """The host without `www.`, and its port if it names one."""
    try:
        plain = _PLAIN_HOST.match(url)
        host = plain[1] if plain else urlsplit(url.strip()).netloc.rpartition("@")[2].lower()
    except ValueError:
        return ""
    return host.removesuffix(":443").removesuffix(":80").rstrip(".").removeprefix("www.")


@lru_cache(maxsize=4096)  # a card links to its advert several times, and each stage asks again
def external_id_of(url: str) -> str:
    """The advert's id in its URL. With no sure id it is the path, since two adverts must never share one."""
    address, _, route = clean_url(url).partition("#")
    address, _, query = address.partition("?")
    route, _, route_query = route.partition("?")
    path = unquote(f"{_WEB_URL.sub('', address, count=1).rstrip('/')}/{route.strip('!/')}").strip("/")
    if not (query or route_query):
        return "-".join(dict.fromkeys(_ids_in(_EXTENSION.sub("", path)))) or path or "/"
    pairs = [pair.partition("=")[::2] for pair in f"{query}&{route_query}".split("&") if pair]
    named = sorted(value for name, value in pairs if value and _ID_PARAMETER.fullmatch(name.lower()))
    if ids := _ids_in(_EXTENSION.sub("", path)) + named:
        return "-".join(dict.fromkeys(ids))
    pairs = [(name, value) for name, value in pairs if not _PAGE_STATE.fullmatch(name.lower())]
    script = path.rpartition("/")[2].lower()
    own = [pair for pair in pairs if _is_named_after(script, *pair)]
    rest = "&".join(sorted(f"{name}={value}" for name, value in own or pairs))
    return (f"{path}?{rest}" if rest else path) or "/"


def _is_named_after(script: str, name: str, value: str) -> bool:
    """Whether a parameter is the id of what a script shows, as `room_id` is for `room_detail.php`."""
    thing = name.lower().removesuffix("id").rstrip("_-")
    return 3 < len(thing) < len(name) and script.startswith(thing) and len(value) >= 6 and value.isdigit()


def _ids_in(path: str) -> list[str]:
    """Every id in the path, as a flat's may follow its building's. Empty if none is sure."""
    segments = path.split("/")
    ids: list[str] = []
    last_with_id = 0
    for index, segment in enumerate(segments):
        if not _MAY_HOLD_ID.search(segment):
            continue
        if found := _ids_in_segment(segment[:300], is_last=index == len(segments) - 1):
            ids += found
            last_with_id = index
    if not ids:
        return []
    if len(ids) == 1 and ids[0] in segments and _TOKEN.fullmatch(ids[0]):
        # It may be the visitor's, and the same in every link, so the advert's shorter number stays.
        ids = [*_SHORT_ID.findall("/".join(segments[:last_with_id])), *ids]
    after = segments[last_with_id + 1 :]
    if len(after) > 2:
        return []
    return ids + [segment for segment in after if re.fullmatch(r"(?:[a-z]{1,9}-)?\d+[a-z]?", segment)]


def _ids_in_segment(segment: str, *, is_last: bool) -> list[str]:
    if len(segment) >= 36 and (uuids := _UUID.findall(segment)):
        return [uuid.lower() for uuid in uuids]
    if segment.isdigit():  # a shorter one may be a postcode, or a house number
        return [segment] if len(segment) >= 7 or (is_last and len(segment) == 6) else []
    words = _BETWEEN_WORDS.split(segment)
    found = [
        index
        for index, word in enumerate(words)
        if len(word) >= 6
        and not (word.isalpha() and word.islower())
        and (_CODE.fullmatch(word) or _HEX.fullmatch(word) or _RANDOM.fullmatch(word))
        and not (_DATE.fullmatch(word) or ROUND_NUMBER.fullmatch(word))
        and not (len(word) == 6 and index > 0)  # a postcode in India, Singapore, Russia or Romania
    ]
    if not found:
        return []
    ids = [words[index] for index in found]
    tail = words[found[-1] + 1 :]
    return ids + tail if all(word.isdigit() for word in tail) else ids  # 1234567-2 is not 1234567-3
