"""Read a saved page, which may not say where it came from."""

import re
from collections import Counter
from dataclasses import replace
from urllib.parse import unquote

from doorstep.extract.mail.message import read_mail
from doorstep.extract.page import read_page, stated_url
from doorstep.extract.saved.unpacking import Saved
from doorstep.extract.syndication import is_xml_feed
from doorstep.model import Hints, Page, Reject
from doorstep.sources import Profiles

NOWHERE = "unknown.invalid"
NEEDS_ADDRESS = "the page doesn't say where it came from; give its address with --url"

_HOST = re.compile(rb"""(?:href|src|action)=["'](?:https?:)?//([\w.-]{4,100})""")


def read_saved(saved: Saved, name: str, hints: Hints, profiles: Profiles | None) -> tuple[Page, str | None]:
    """The page, and its address if that is known.

    An address is never guessed, as a wrong one would give listings wrong ids. Without one, only the
    listings that have a whole link of their own are read. Those with an id but no link go under `name`.
    """
    if saved.is_mail:
        return read_mail(saved.content, hints, profiles), None

    def read(url: str) -> Page:
        kind, status = saved.content_type, saved.status
        page = read_page(saved.content, url, status=status, content_type=kind, hints=hints, profiles=profiles)
        for listing in page.listings:
            listing.photos = [photo for photo in listing.photos if not _is_a_saved_copy(photo, name)]
        return page

    is_feed = is_xml_feed(saved.content)
    if url := saved.url or (None if is_feed else stated_url(saved.content)):
        return read(url), url
    page = read(f"https://{NOWHERE}/")
    if page.kind == "unreadable" and not is_feed:
        portal = _portal_in(saved.content, profiles)  # its profile knows its block page
        if portal and (as_its_own := read(portal)).kind == "blocked":
            return as_its_own, None
        return Page(kind="unreadable", evidence=NEEDS_ADDRESS), None
    return _without_guesses(page, name), None


def _is_a_saved_copy(photo: str, name: str) -> bool:
    """A browser points a page's photos at a folder beside it, `NAME_files`, which the portal hasn't got."""
    folder = unquote(photo).rpartition("/")[0].rpartition("/")[2]
    return bool(re.fullmatch(rf".+_files|{re.escape(name)}[_-][^\W\d_]+", folder))


def _portal_in(content: bytes, profiles: Profiles | None) -> str | None:
    urls = (f"https://{host.decode()}/" for host, _ in Counter(_HOST.findall(content)).most_common(10))
    return next((url for url in urls if profiles and profiles.for_url(url)), None)


def _without_guesses(page: Page, name: str) -> Page:
    for listing in page.listings:
        listing.photos = [photo for photo in listing.photos if NOWHERE not in photo]
        if listing.url is None:
            listing.source = name
    for reject in page.rejects:
        reject.source = name
    lost = [row for row, listing in enumerate(page.listings, 1) if listing.source == NOWHERE]
    if lost and len(lost) == len(page.listings):
        return Page(kind="unreadable", evidence=NEEDS_ADDRESS)
    return replace(
        page,
        listings=[listing for listing in page.listings if listing.source != NOWHERE],
        rejects=[*page.rejects, *(Reject(row=row, reason=NEEDS_ADDRESS, source=name) for row in lost)],
        next_url=None if NOWHERE in (page.next_url or "") else page.next_url,
    )
