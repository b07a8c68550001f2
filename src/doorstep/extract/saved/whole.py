"""All that a saved file shows, as one page."""

from dataclasses import replace
from pathlib import PurePath

from doorstep.extract.saved.reading import NEEDS_ADDRESS, read_saved
from doorstep.extract.saved.unpacking import Content, unpack
from doorstep.model import DoorstepError, Hints, Page, UsageError
from doorstep.normalise import is_web_url
from doorstep.sources import Profiles


def read_saved_file(
    name: str, content: Content, url: str | None, hints: Hints, profiles: Profiles | None
) -> Page:
    """Of a listing that an archive shows several times, its last showing counts."""
    if url is not None and not is_web_url(url):
        raise UsageError("--url must start with http:// or https://.")
    pages = [
        read_saved(replace(saved, url=url or saved.url), PurePath(name).stem, hints, profiles)[0]
        for saved in unpack(name, content)
    ]
    if not pages:
        raise DoorstepError(f"{name} holds no page and no message.")
    if len(pages) == 1 and pages[0].evidence == NEEDS_ADDRESS:
        raise UsageError(f"{name} does not say where it came from. Give its address with --url.")
    shown = [page for page in pages if page.listings]
    if len(shown) <= 1:
        return next(iter(shown or [page for page in pages if page.kind != "unreadable"] or pages))
    listings = {(one.source, one.external_id): one for page in shown for one in page.listings}
    rejects = [reject for page in shown for reject in page.rejects]
    return Page(kind="search", listings=list(listings.values()), rejects=rejects)
