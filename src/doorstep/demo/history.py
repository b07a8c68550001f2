"""Months of the simulated market, stored day by day through the real catalog and matcher."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from math import ceil
from random import Random

from sqlalchemy import Connection

from doorstep.collect.runs import end_run, start_run
from doorstep.demo.listings import SimulatedListing
from doorstep.demo.properties import AGENCIES
from doorstep.demo.server import Simulator
from doorstep.history.intake import store_sightings
from doorstep.history.listings import Identity
from doorstep.history.removals import Proof, remove_listings
from doorstep.history.sightings import Sighting
from doorstep.installation import Installation
from doorstep.match.assign import assign_properties
from doorstep.model import Listing
from doorstep.store import work
from doorstep.store.batches import batches

DAY = timedelta(days=1)
VAGUE_SHARE, VAGUE_WITHIN = 0.05, 21 * DAY


def load_history(installation: Installation, portals: Simulator, days: int) -> None:
    """Store the market's last `days`, as if the portals had been read once a day. It alerts nobody."""
    now = portals.now()
    start = now - days * DAY
    changed: defaultdict[int, list[SimulatedListing]] = defaultdict(list)
    for listing in portals.market.listings_between(start, now):
        moments = (listing.starts, listing.under_offer_from, listing.ends, *(at for at, _ in listing.prices))
        # The last day confirms everything that is still live.
        for day in {days, *(max(0, ceil((moment - start) / DAY)) for moment in moments if moment)}:
            changed[day].append(listing)

    ids: dict[Identity, int] = {}
    with installation.db.write() as connection:
        run = start_run(connection, "import", installation.now())
        for day in range(days + 1):
            sighting = Sighting(via="check", at=start + day * DAY, run_id=run.id, silent=True)
            _store_day(connection, installation, portals, changed[day], sighting, ids)
        run.counts["new"] = len(ids)
        end_run(connection, run, installation.now(), "complete", f"{days} days of made-up history")
        for batch in batches(sorted(ids.values())):
            assign_properties(connection, installation, work.take_over(connection, "match", batch))


def _store_day(
    connection: Connection,
    installation: Installation,
    portals: Simulator,
    listings: Sequence[SimulatedListing],
    sighting: Sighting,
    ids: dict[Identity, int],
) -> None:
    moment = sighting.at
    live = [listing for listing in listings if listing.is_live(moment)]
    ids |= store_sightings(
        connection, installation, list(_as_advertised(portals, live, moment)), sighting
    ).ids
    proofs = {
        ids[listing.portal, listing.id]: Proof(listing.outcome, "its page said so")
        for listing in listings
        if moment - DAY < listing.ends <= moment and (listing.portal, listing.id) in ids
    }
    remove_listings(connection, installation, proofs, sighting)


def _as_advertised(
    portals: Simulator, listings: Sequence[SimulatedListing], moment: datetime
) -> Iterable[Listing]:
    for simulated in listings:
        listing, dice = simulated.listing(moment, portals[simulated.portal].url), Random(simulated.id)
        is_vague = portals.now() - simulated.starts < VAGUE_WITHIN and dice.random() < VAGUE_SHARE
        yield _vague(listing, simulated, dice) if is_vague else listing


def _vague(listing: Listing, simulated: SimulatedListing, dice: Random) -> Listing:
    """Rewrite a listing as a second agent's that hides the address, to give a person something to review."""
    dwelling = simulated.property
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
