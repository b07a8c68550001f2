"""Random things that happen to a catalog, each done through the code that does it in earnest."""

from dataclasses import replace
from datetime import timedelta
from decimal import Decimal
from random import Random

from doorstep.catalog.events import append_events
from doorstep.catalog.gazetteer import stored_gazetteer
from doorstep.catalog.observing import Sighting, event
from doorstep.catalog.place_edits import add_alias
from doorstep.catalog.places import reapply_places
from doorstep.catalog.properties import create_properties, move_listings, refresh_properties
from doorstep.catalog.removal import Proof, mark_stale, remove_listings
from doorstep.model.money import Price
from doorstep.store.schema.catalog import listings
from tests.support.files import load_rows
from tests.support.listings import advert, rows, store

AMSTERDAM = {"country": "NL", "city": "Amsterdam"}
PLACES = [
    *[AMSTERDAM | {"neighbourhood": "Jordaan"}] * 4,
    *[AMSTERDAM | {"neighbourhood": "Zonnehoek"}] * 2,
    AMSTERDAM,
    {"country": "NL"},
    {},
    *[{"country": "NG", "city": "Lagos", "neighbourhood": "Lekki", "currency": "NGN"}] * 2,
]
UNUSUAL = [
    {"price_period": "week"},
    {"price_period": "day"},
    {"price_period": None},
    {"currency": "USD"},
    {"transaction": "sale", "price_period": None},
    {"price": None, "currency": None, "price_period": None},
    {"price": Decimal(15)},
    {"price": Decimal(150_000)},
    {"property_type": "land", "plot_m2": 400},
    {"property_type": "room"},
    {"area_m2": 1},
]


class History:
    def __init__(self, home, clock, seed):
        self.home, self.clock, self.dice, self.began = home, clock, Random(seed), clock()
        self.adverts = [self.made_up(n, self.dice.choice("ab")) for n in range(20)]
        self.filed = [self.made_up(n, "agency") for n in range(10)]
        self.see(self.adverts, silent=True)

    def made_up(self, number, source):
        dice = self.dice
        facts = {
            "bedrooms": dice.choice([None, 1, 2, 2, 2]),
            "property_type": dice.choice([None, "apartment", "apartment", "house"]),
            "area_m2": dice.choice([None, 40, 55.5, 70, 90, 120]),
            "listed_at": dice.choice([None, self.clock() - timedelta(days=dice.randrange(60))]),
        }
        usual = advert(number, dice.randrange(900, 2500), source=source, **facts, **dice.choice(PLACES))
        return replace(usual, **dice.choice(UNUSUAL)) if dice.random() < 0.3 else usual

    def happen(self):
        dice = self.dice
        self.clock.advance(hours=dice.choice([0, 12, 12, 36, 84, 168, 168, 400, 900]))
        often = [self.confirm, self.arrive, self.reprice, self.remove, self.import_late]
        seldom = [self.merge, self.merge, self.split, self.check, self.correct, self.alias, self.restate]
        for happening in dice.sample(often * 2 + seldom, 3):
            happening()
        with self.home.db.write() as connection:
            create_properties(connection, [[row.id] for row in self.stored() if not row.property_id])

    def see(self, adverts, **sighting):
        store(self.home, *adverts, via="check", match=False, **sighting)

    def stored(self):
        return rows(self.home, listings)

    def matched(self, count):
        matched = [row for row in self.stored() if row.property_id]
        return self.dice.sample(matched, min(count, len(matched)))

    def confirm(self):
        self.see(self.dice.sample(self.adverts, len(self.adverts) * 2 // 3))

    def arrive(self):
        self.adverts += [self.made_up(len(self.adverts) + n, self.dice.choice("abc")) for n in range(3)]
        self.see(self.adverts[-3:], silent=self.dice.random() < 0.2)

    def reprice(self, adverts=None):
        for one in (chosen := self.dice.sample(adverts or self.adverts, 5)):
            one.price = one.price and round(one.price * self.dice.choice([90, 95, 104]) / 100)
            one.price = one.price and Decimal(one.price)
        if not adverts:
            self.see(chosen)

    def restate(self):
        for one in (chosen := self.dice.sample(self.adverts, 3)):
            one.bedrooms, one.area_m2 = self.dice.randrange(4), self.dice.randrange(30, 99)
        self.see(chosen)

    def remove(self):
        proofs = {row.id: Proof("unknown", "gone") for row in self.matched(6) if row.last_seen_at}
        with self.home.db.write() as connection:
            remove_listings(self.home, connection, proofs, Sighting(via="check", at=self.clock()))

    def import_late(self):
        self.reprice(self.filed)
        as_of = self.clock() - timedelta(days=self.dice.choice([0, 3, 10, 60, 120]))
        load_rows(
            self.home,
            self.dice.sample(self.filed, 8),
            as_of=as_of,
            complete=self.dice.random() < 0.5,
            force=True,
        )

    def merge(self):
        chosen = self.matched(6)
        for one, other in zip(chosen[::2], chosen[1::2], strict=True):
            target = next(row.property_id for row in self.stored() if row.id == other.id)
            with self.home.db.write() as connection:
                move_listings(connection, {one.id: target})

    def split(self):
        with self.home.db.write() as connection:
            create_properties(connection, [[row.id] for row in self.matched(4)])

    def check(self):
        with self.home.db.write() as connection:
            mark_stale(self.home, connection)

    def correct(self):
        with self.home.db.write() as connection:
            for row in self.matched(3):
                price = self.dice.choice([None, Price(Decimal(1234), "EUR", row.price_period)])
                about = {"listing_id": row.id, "run_id": None, "silent": True}
                append_events(self.home, connection, [event("corrected", self.clock(), price) | about])
                refresh_properties(connection, [row.property_id])

    def alias(self):
        with self.home.db.write() as connection:
            add_alias(connection, "Zonnehoek", stored_gazetteer(connection).find_one("De Pijp"))
        reapply_places(self.home)
