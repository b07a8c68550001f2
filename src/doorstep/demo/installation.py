"""A scratch installation that follows the simulated portals."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from decimal import Decimal
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import Connection

from doorstep.alerts.destinations import add_destination
from doorstep.alerts.searches import save_search
from doorstep.collect.feeds import add_feed, schedule_feed, update_feed
from doorstep.demo.server import Simulator
from doorstep.installation import Installation, open_installation
from doorstep.search.filters import Filters
from doorstep.settings import Settings
from doorstep.settings.sections import NetworkSettings
from doorstep.store.users import operator_id

POLL_EVERY = timedelta(seconds=10)
SEARCHES = {
    "Two bedrooms under €2,500": Filters(transaction="rent", min_bedrooms=2, max_price=Decimal(2500)),
    "Buying in Zuid": Filters(transaction="sale", places=("nl/amsterdam/zuid",)),
}


@contextmanager
def scratch_installation(portals: Simulator) -> Iterator[Installation]:
    """Its settings come from no file and no variable, so it can't reach the user's own database."""
    network = NetworkSettings(delay=0.1, allow_private=tuple(map(_host, portals.urls)))
    settings = Settings.model_construct(network=network)
    with (
        TemporaryDirectory(prefix="doorstep-demo-") as folder,
        open_installation(Path(folder), settings=settings) as installation,
    ):
        _name_portals(installation.folder / "profiles", portals)
        yield installation


def follow_portals(connection: Connection, installation: Installation, portals: Simulator) -> None:
    """The history holds every advert's own page, so the first sweep reads the cards alone."""
    for name, site in portals.sites.items():
        for url in (site.search_url("rent"), site.search_url("sale")):
            feed = add_feed(connection, url, name, installation.now(), trusted=True, country="NL")
            update_feed(connection, feed, newest_first=True)
            schedule_feed(connection, feed, POLL_EVERY, installation.now(), details=False)


def save_searches(connection: Connection, installation: Installation, webhook_url: str) -> None:
    owner_id = operator_id(connection, installation.now())
    sent_to = add_destination(connection, owner_id, webhook_url, installation.now(), trusted=True)
    for name, filters in SEARCHES.items():
        save_search(connection, owner_id, name, filters, sent_to, now=installation.now())


def _name_portals(folder: Path, portals: Simulator) -> None:
    """These profiles give only a name and an id. The generic reader does the reading."""
    folder.mkdir()
    for name, site in portals.sites.items():
        profile = f'hosts = ["{_host(site.url)}"]\ncountry = "NL"\nlisting_urls = [\'^/property/(\\d+)\']\n'
        (folder / f"{name}.toml").write_text(profile, encoding="utf-8")


def _host(url: str) -> str:
    return url.removeprefix("http://")
