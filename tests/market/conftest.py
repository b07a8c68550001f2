import pytest

from doorstep.catalog.observing import Sighting
from doorstep.catalog.properties import create_properties, move_listings
from doorstep.catalog.removal import Proof, remove_listings
from doorstep.market import series, update_market
from doorstep.store.schema.catalog import listings
from tests.support.files import load_rows
from tests.support.listings import advert, rows, store


class Town:
    """Amsterdam, unless an advert says otherwise. Each advert is a home of its own until it is joined."""

    def __init__(self, home):
        self.home = home

    def see(self, prices, *, silent=False, **facts):
        """`prices` are by external id. Returns the properties' ids."""
        facts = {"country": "NL", "city": "Amsterdam"} | facts
        return self.show([advert(name, price, **facts) for name, price in prices.items()], silent=silent)

    def show(self, adverts, silent=False):
        ids = store(self.home, *adverts, via="check", match=False, silent=silent)
        self._match()
        homes = {row.id: row.property_id for row in rows(self.home, listings)}
        return [homes[n] for n in ids]

    def dump(self, prices, as_of, source="agency", **placing):
        adverts = [advert(name, price, country="NL", city="Amsterdam") for name, price in prices.items()]
        load_rows(self.home, adverts, source, as_of=as_of, **placing)
        self._match()

    def remove(self, *names):
        proofs = {self._listing(name).id: Proof("let", "gone") for name in names}
        with self.home.db.write() as connection:
            remove_listings(self.home, connection, proofs, Sighting(via="check", at=self.home.now()))

    def join(self, name, other):
        homes = {self._listing(name).id: self._listing(other).property_id}
        with self.home.db.write() as connection:
            move_listings(connection, homes)

    def series(self, place="nl/amsterdam", span="week", **options):
        update_market(self.home)
        with self.home.db.read() as connection:
            return series(connection, place, span, **options)

    def _listing(self, name):
        [row] = rows(self.home, listings, listings.c.external_id == str(name))
        return row

    def _match(self):
        unmatched = rows(self.home, listings, listings.c.property_id.is_(None))
        with self.home.db.write() as connection:
            create_properties(connection, [[row.id] for row in unmatched])


@pytest.fixture
def town(home):
    return Town(home)
