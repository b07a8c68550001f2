"""Random things that happen to a catalog, each done through the code that does it in earnest."""

from dataclasses import replace
from datetime import timedelta
from decimal import Decimal
from random import Random

from doorstep.history.events import append_events
from doorstep.history.placement import reapply_places
from doorstep.history.properties import create_properties, move_listings, refresh_properties
from doorstep.history.removals import Proof, mark_stale, remove_listings
from doorstep.history.sightings import Sighting, event
from doorstep.model.money import Price
from doorstep.places.edits import add_alias
from doorstep.places.stored import stored_place
from doorstep.store.schema.history import listings
from tests.support.files import load_rows
from tests.support.listings import make_listing, rows, store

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
    def __init__(self, installation, clock, seed):
        self.installation, self.clock, self.dice, self.began = installation, clock, Random(seed), clock()
        self.listings = [self.made_up(n, self.dice.choice("ab")) for n in range(20)]
        self.filed = [self.made_up(n, "agency") for n in range(10)]
        self.see(self.listings, silent=True)

    def made_up(self, number, source):
        dice = self.dice
        facts = {
            "bedrooms": dice.choice([None, 1, 2, 2, 2]),
            "rooms": [None, 2, 2.5, 3][number % 4],
            "property_type": dice.choice([None, "apartment", "apartment", "house"]),
            "area_m2": dice.choice([None, 40, 55.5, 70, 90, 120]),
            "listed_at": dice.choice([None, self.clock() - timedelta(days=dice.randrange(60))]),
        }
        usual = make_listing(number, dice.randrange(900, 2500), source=source, **facts, **dice.choice(PLACES))
        return replace(usual, **dice.choice(UNUSUAL)) if dice.random() < 0.3 else usual

    def happen(self):
        dice = self.dice
        self.clock.advance(hours=dice.choice([0, 12, 12, 36, 84, 168, 168, 400, 900]))
        often = [self.confirm, self.arrive, self.reprice, self.remove, self.import_late]
        seldom = [self.merge, self.merge, self.split, self.check, self.correct, self.alias, self.restate]
        for happening in dice.sample(often * 2 + seldom, 3):
            happening()
        with self.installation.db.write() as connection:
            create_properties(connection, [[row.id] for row in self.stored() if not row.property_id])

    def see(self, members, **sighting):
        store(self.installation, *members, via="check", match=False, **sighting)

    def stored(self):
        return rows(self.installation, listings)

    def matched(self, count):
        matched = [row for row in self.stored() if row.property_id]
        return self.dice.sample(matched, min(count, len(matched)))

    def confirm(self):
        self.see(self.dice.sample(self.listings, len(self.listings) * 2 // 3))

    def arrive(self):
        self.listings += [self.made_up(len(self.listings) + n, self.dice.choice("abc")) for n in range(3)]
        self.see(self.listings[-3:], silent=self.dice.random() < 0.2)

    def reprice(self, members=None):
        for one in (chosen := self.dice.sample(members or self.listings, 5)):
            one.price = one.price and round(one.price * self.dice.choice([90, 95, 104]) / 100)
            one.price = one.price and Decimal(one.price)
        if not members:
            self.see(chosen)

    def restate(self):
        for one in (chosen := self.dice.sample(self.listings, 3)):
            one.bedrooms, one.area_m2 = self.dice.randrange(4), self.dice.randrange(30, 99)
        self.see(chosen)

    def remove(self):
        proofs = {row.id: Proof("unknown", "gone") for row in self.matched(6) if row.last_seen_at}
        with self.installation.db.write() as connection:
            remove_listings(connection, self.installation, proofs, Sighting(via="check", at=self.clock()))

    def import_late(self):
        self.reprice(self.filed)
        as_of = self.clock() - timedelta(days=self.dice.choice([0, 3, 10, 60, 120]))
        load_rows(
            self.installation,
            self.dice.sample(self.filed, 8),
            as_of=as_of,
            complete=self.dice.random() < 0.5,
            force=True,
        )

    def merge(self):
        chosen = self.matched(6)
        for one, other in zip(chosen[::2], chosen[1::2], strict=True):
            target = next(row.property_id for row in self.stored() if row.id == other.id)
            with self.installation.db.write() as connection:
                move_listings(connection, {one.id: target})

    def split(self):
        with self.installation.db.write() as connection:
            create_properties(connection, [[row.id] for row in self.matched(4)])

    def check(self):
        with self.installation.db.write() as connection:
            mark_stale(connection, self.installation)

    def correct(self):
        with self.installation.db.write() as connection:
            for row in self.matched(3):
                price = self.dice.choice([None, Price(Decimal(1234), "EUR", row.price_period)])
                about = {"listing_id": row.id, "run_id": None, "silent": True}
                append_events(
                    connection, self.installation, [event("corrected", self.clock(), price) | about]
                )
                refresh_properties(connection, [row.property_id])

    def alias(self):
        with self.installation.db.write() as connection:
            add_alias(connection, "Zonnehoek", stored_place(connection, "De Pijp"))
        reapply_places(self.installation)
