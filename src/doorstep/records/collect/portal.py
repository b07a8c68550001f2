"""A records portal's profile, and where it leads from a page."""

from pathlib import Path
from typing import NamedTuple
from urllib.parse import urldefrag, urljoin, urlsplit

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator
from selectolax.lexbor import LexborHTMLParser, SelectolaxError

from doorstep.files import read_toml
from doorstep.model import UsageError
from doorstep.normalise import is_web_url
from doorstep.records.collect.files import FILING_SUFFIXES, SUFFIXES
from doorstep.records.read.html_tables import parse_html


class PortalProfile(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    files: str | None = None  # selects the links to tables and filings; else they are told by their suffix
    follow: str = "a[rel~=next]"  # selects the links to more pages
    browser: bool = False
    max_pages: int = Field(default=1000, gt=0)  # requests in one run

    @field_validator("files", "follow")
    @classmethod
    def _is_a_selector(cls, selector: str | None) -> str | None:
        try:
            LexborHTMLParser("").css(selector or "a")
        except SelectolaxError:
            raise ValueError("this is not a CSS selector") from None
        return selector


class Links(NamedTuple):
    files: list[str]
    pages: list[str]


def read_profile(path: Path) -> PortalProfile:
    try:
        return PortalProfile(**read_toml(path))
    except ValidationError as error:
        first = error.errors()[0]
        raise UsageError(f"{path.name}: {first['loc'][0]}: {first['msg']}") from None


def links_on(content: bytes, url: str, profile: PortalProfile) -> Links:
    tree = parse_html(content)

    def selected(selector: str) -> list[str]:
        written = (node.attributes.get("href") or node.attributes.get("src") for node in tree.css(selector))
        return list(dict.fromkeys(filter(None, (_absolute(url, link) for link in written if link))))

    if profile.files:
        files = selected(profile.files)
    else:
        suffixes = (*SUFFIXES, *FILING_SUFFIXES)
        files = [link for link in selected("a") if urlsplit(link).path.lower().endswith(suffixes)]
    return Links(files, selected(profile.follow))


def _absolute(page: str, link: str) -> str | None:
    try:
        url = urldefrag(urljoin(page, link.strip())).url
    except ValueError:
        return None
    return url if is_web_url(url) else None
