"""Track a property market: one history per home, from any listing portal.

Each function imports what it needs when it is called, so importing the package costs nothing.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from contextlib import AbstractContextManager
    from os import PathLike

    from doorstep.library import Library
    from doorstep.model import Page

__all__ = ["open", "parse"]


def open(folder: str | PathLike[str] | None = None) -> AbstractContextManager[Library]:
    """Open an installation's stored data for a `with` block. By default, the one that the command uses."""
    from doorstep.library import open_library

    return open_library(folder)


def parse(content: bytes, url: str) -> Page:
    """What Doorstep reads in a page that came from `url`. Stores nothing and uses no network."""
    from doorstep.extract.page.reader import read_page
    from doorstep.paths import installation_folder
    from doorstep.places import locate
    from doorstep.profiles import load_profiles

    page = read_page(content, url, profiles=load_profiles(installation_folder() / "profiles"))
    for listing in page.listings:
        locate(listing)
    return page
