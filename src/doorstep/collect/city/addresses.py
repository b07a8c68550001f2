"""Sites' addresses as directories and people write them, and the plain list in which they are shared."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import chardet

from doorstep.model import UsageError
from doorstep.net import Refused
from doorstep.net.urls import read_url
from doorstep.normalise import clean_url

MOST_SITES = 2000  # of one list or directory
LARGEST_LIST = 1_000_000  # bytes
LONGEST_URL, LONGEST_NAME = 500, 80

_ADDRESS = re.compile(
    r"""https?://[^\s,;"<>|)\]]+"""
    r"""|(?<![\w@.:/-])(?:[\w-]+\.)+(?:xn--[\w-]+|[^\W\d_]{2,})(?::\d+)?(?![\w@-]|\.\w)(?:/[^\s,;"<>|)\]]*)?""",
    re.IGNORECASE,
)
_CITY = re.compile(r"#\s*city\s*[:=]\s*(.+)", re.IGNORECASE)
_COUNTRY = re.compile(r"#\s*country\s*[:=]\s*([a-z]{2})\b", re.IGNORECASE)
_AROUND_A_NAME = " \t,;:|\"'-–*•<>[]()"


class Lead(NamedTuple):
    """A site that may have homes."""

    url: str
    name: str | None = None


@dataclass
class SiteList:
    leads: list[Lead] = field(default_factory=list)
    city: str | None = None
    country: str | None = None
    passed_over: list[str] = field(default_factory=list)  # lines with no address


def leads_in(text: object, name: object = None) -> Iterator[Lead]:
    """Yield a lead for each web address in the text, with or without `https://`. E-mail addresses aren't."""
    words = "".join(filter(str.isprintable, " ".join(name.split()))) if isinstance(name, str) else ""
    for found in _ADDRESS.findall(text[: 4 * LONGEST_URL]) if isinstance(text, str) else ():
        try:
            url = read_url(clean_url(found if "://" in found else f"https://{found}").rstrip(".'"))
        except Refused:
            continue
        if len(str(url)) <= LONGEST_URL:
            yield Lead(str(url.with_user(None)), words[:LONGEST_NAME] or None)


def read_site_list(content: bytes | str) -> SiteList:
    """Read a shared list of a city's sites.

    One site a line, with its name before or after it; or addresses with commas or spaces between them.
    """
    if len(content) > LARGEST_LIST:
        raise UsageError(f"A list of sites may have {LARGEST_LIST:,} bytes.")
    listed = SiteList()
    for line in (content if isinstance(content, str) else _decoded(content)).lstrip("\ufeff").splitlines():
        if (line := line.strip()).lstrip('"').startswith("#"):
            line = line.strip('",;\t ')  # as a spreadsheet saves it again
            listed.city = city[1].strip() if (city := _CITY.fullmatch(line)) else listed.city
            listed.country = code[1].upper() if (code := _COUNTRY.match(line)) else listed.country
        elif leads := _leads_on(line):
            listed.leads += leads
        elif line.strip(_AROUND_A_NAME):
            listed.passed_over.append(line[:LONGEST_NAME])
    if len(listed.leads) > MOST_SITES:
        raise UsageError(f"A list may have {MOST_SITES:,} sites.")
    if not listed.leads:
        raise UsageError("That list has no site's address. Give one a line, such as www.example.com.")
    return listed


def write_site_list(city: str, country: str, leads: Iterable[Lead], credits: Iterable[str]) -> str:
    head = ["Sites with homes, which Doorstep can add to a city.", f"city: {city}", f"country: {country}"]
    lines = [f"# {line}" for line in (*head, *credits)]
    # A comma or a bracket would end the address when it is read again.
    escapes = str.maketrans({sign: f"%{ord(sign):02X}" for sign in ",;)]"})
    lines += [f"{lead.url.translate(escapes)}  # {lead.name or ''}".rstrip("# ") for lead in leads]
    return "\n".join(lines) + "\n"


def _leads_on(line: str) -> list[Lead]:
    addresses, _, remark = line.partition(" # ")
    words = [word for word in re.split(r"(?<=[\s,;])", addresses) if len(word) <= 4 * LONGEST_URL]
    found = [lead for word in words for lead in leads_in(word)]
    if len(found) != 1:
        return found
    name = remark or _ADDRESS.sub("", "".join(word for word in words if "@" not in word))
    return list(leads_in(found[0].url, name.strip(_AROUND_A_NAME)))


def _decoded(content: bytes) -> str:
    try:
        text = content.decode("utf-8")
    except UnicodeDecodeError:
        text = content.decode(chardet.detect(content)["encoding"] or "utf-8", "replace")
    if "\0" in text or content.startswith((b"PK\x03\x04", b"%PDF")):
        raise UsageError("A list of sites is plain text or CSV, with one address a line.")
    return text
