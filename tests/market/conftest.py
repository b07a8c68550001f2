import pytest

from doorstep.history.properties import create_properties, move_listings
from doorstep.history.removals import Proof, remove_listings
from doorstep.history.sightings import Sighting
from doorstep.market import series, update_market
from doorstep.store.schema.history import listings
from tests.support.api import NO_LIMITS, open_site
from tests.support.files import load_rows
from tests.support.listings import make_listing, rows, store


class Town:
    """Amsterdam, unless an advert says otherwise. Each advert is a home of its own until it is joined."""

    def __init__(self, installation):
        self.installation = installation

    def see(self, prices, *, silent=False, **facts):
        """`prices` are by external id. Returns the properties' ids."""
        facts = {"country": "NL", "city": "Amsterdam"} | facts
        return self.show(
            [make_listing(name, price, **facts) for name, price in prices.items()], silent=silent
        )

    def show(self, members, silent=False):
        ids = store(self.installation, *members, via="check", match=False, silent=silent)
        self._match()
        properties = {row.id: row.property_id for row in rows(self.installation, listings)}
        return [properties[n] for n in ids]

    def dump(self, prices, as_of, source="agency", **placing):
        members = [
            make_listing(name, price, country="NL", city="Amsterdam") for name, price in prices.items()
        ]
        load_rows(self.installation, members, source, as_of=as_of, **placing)
        self._match()

    def remove(self, *names):
        proofs = {self.listing(name).id: Proof("let", "gone") for name in names}
        with self.installation.db.write() as connection:
            remove_listings(
                connection, self.installation, proofs, Sighting(via="check", at=self.installation.now())
            )

    def join(self, name, other):
        properties = {self.listing(name).id: self.listing(other).property_id}
        with self.installation.db.write() as connection:
            move_listings(connection, properties)

    def series(self, place="nl/amsterdam", span="week", **options):
        update_market(self.installation)
        with self.installation.db.read() as connection:
            return series(connection, place, span, **options)

    def listing(self, name):
        [row] = rows(self.installation, listings, listings.c.external_id == str(name))
        return row

    def _match(self):
        unmatched = rows(self.installation, listings, listings.c.property_id.is_(None))
        with self.installation.db.write() as connection:
            create_properties(connection, [[row.id] for row in unmatched])


@pytest.fixture
def town(installation):
    return Town(installation)


@pytest.fixture
async def site(make_installation, clock):
    async with open_site(make_installation(clock=clock, web=NO_LIMITS)) as opened:
        yield opened
