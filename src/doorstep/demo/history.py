"""Months of the simulated market, stored day by day through the real catalog and matcher."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from math import ceil
from random import Random

from sqlalchemy import Connection

from doorstep.catalog.observing import Sighting
from doorstep.catalog.record import Identity, record
from doorstep.catalog.removal import Proof, remove_listings
from doorstep.catalog.runs import end_run, start_run
from doorstep.demo.adverts import Advert
from doorstep.demo.dwellings import AGENCIES
from doorstep.demo.server import Simulator
from doorstep.match.assign import assign_properties
from doorstep.model import Listing
from doorstep.store import work
from doorstep.store.batches import batches
from doorstep.store.home import Home

DAY = timedelta(days=1)
VAGUE_SHARE, VAGUE_WITHIN = 0.05, 21 * DAY


def load_history(home: Home, portals: Simulator, days: int) -> None:
    """As if the portals had been read once a day. None of it is news, so it alerts nobody."""
    now = portals.now()
    start = now - days * DAY
    changed: defaultdict[int, list[Advert]] = defaultdict(list)
    for advert in portals.market.adverts_between(start, now):
        moments = (advert.starts, advert.under_offer_from, advert.ends, *(at for at, _ in advert.prices))
        # The last day confirms everything that is still live.
        for day in {days, *(max(0, ceil((moment - start) / DAY)) for moment in moments if moment)}:
            changed[day].append(advert)

    ids: dict[Identity, int] = {}
    with home.db.write() as connection:
        run = start_run(connection, "import", home.now())
        for day in range(days + 1):
            sighting = Sighting(via="check", at=start + day * DAY, run_id=run.id, silent=True)
            _store_day(home, connection, portals, changed[day], sighting, ids)
        run.counts["new"] = len(ids)
        end_run(connection, run, home.now(), "complete", f"{days} days of made-up history")
        for batch in batches(sorted(ids.values())):
            assign_properties(home, connection, work.take_over(connection, "match", batch))


def _store_day(
    home: Home,
    connection: Connection,
    portals: Simulator,
    adverts: Sequence[Advert],
    sighting: Sighting,
    ids: dict[Identity, int],
) -> None:
    moment = sighting.at
    live = [advert for advert in adverts if advert.is_live(moment)]
    ids |= record(home, connection, list(_as_advertised(portals, live, moment)), sighting).ids
    proofs = {
        ids[advert.portal, advert.id]: Proof(advert.outcome, "its page said so")
        for advert in adverts
        if moment - DAY < advert.ends <= moment and (advert.portal, advert.id) in ids
    }
    remove_listings(home, connection, proofs, sighting)


def _as_advertised(portals: Simulator, adverts: Sequence[Advert], moment: datetime) -> Iterable[Listing]:
    for advert in adverts:
        listing, dice = advert.listing(moment, portals[advert.portal].url), Random(advert.id)
        is_vague = portals.now() - advert.starts < VAGUE_WITHIN and dice.random() < VAGUE_SHARE
        yield _vague(listing, advert, dice) if is_vague else listing


def _vague(listing: Listing, advert: Advert, dice: Random) -> Listing:
    """A second agent's advert, which hides the address. Such adverts are what a person has to review."""
    dwelling = advert.home
    return replace(
        listing,
        address=f"{dwelling.street}, {dwelling.neighbourhood}, Amsterdam",
        title=f"{dwelling.property_type.capitalize()} in {dwelling.neighbourhood}",
        description=f"On the {dwelling.street}. The address is given on request.",
        postcode=None,
        latitude=round(dwelling.latitude, 3),
        longitude=round(dwelling.longitude, 3),
        geo_precision="street",
        area_m2=dwelling.area_m2 + dice.randint(-3, 3),
        floor=None,
        agent=dice.choice(AGENCIES),
    )
