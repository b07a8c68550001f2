"""Filters of every kind, and homes that sit on their edges."""

import random
from collections import defaultdict
from datetime import UTC, date, datetime
from decimal import Decimal

from hypothesis import strategies as st
from sqlalchemy import select

from doorstep.history.listings import listing_rows
from doorstep.history.properties import move_listings, refresh_properties
from doorstep.model import FEATURES
from doorstep.search.estimates import ESTIMATE_NAMES
from doorstep.search.filters import FILTERS, RANGES, Filters
from doorstep.search.values import Circle
from doorstep.store.batches import update_rows
from doorstep.store.schema.history import listings, properties
from doorstep.store.schema.market import estimates
from tests.support.listings import make_listing, store

AMOUNTS = [Decimal(n) for n in ("0", "20", "25", "346.15", "1000", "1500", "1500.01", "1600", "18000")]
PLACES = [
    "nl/delft",
    "nl/delft/hof",
    "nl/delft/hof/west",
    "nl/delft-zuid",
    "nl/delft0",
    "fi/töölö",
    "nl/utrecht",
    "zz/hof",
]
DAYS = [date(2026, 3, day) for day in (1, 2, 3)]
PHRASES = ["balcony", "Students only", "CAFÉ", "100%", "a_b", "balcon", "balcon*"]
ATTRIBUTES = ["balcony", "balcony=no", "Floor_heating=yes", "view=Sea|park", "étage=2", 'a"b', "size=2.5"]
FACTS = ["floor>=1", "year_built<=1990", "bathrooms=1", "energy_class=a", "bills_included=no", "country"]
GRID = [(52 + north / 50, 4.3 + east / 50) for north in range(-3, 4) for east in range(-3, 4)]


def made_up(chance, number):
    def maybe(*values):
        return None if chance.random() < 0.2 else chance.choice(values)

    stated = {
        "Balcony": maybe(True, False, "Yes", "Nein, leider", "Нет"),
        "floor heating": maybe(True, "no"),
        "view": maybe("sea", "Park", "wall"),
        "Étage": maybe(1, 2),
        'a"b': maybe(0, "x"),
        "size": maybe(2.5, 2.0),
    }
    one = make_listing(
        number,
        maybe(*AMOUNTS[1:]),
        source=chance.choice(["one", "two", "three"]),
        title=maybe("Flat with a balcony", "Above a cafe", "100 a b"),
        description=maybe(
            "Students  only!", "Only students", "balconies", "No balcony", "Kein Café, ein Café"
        ),
        currency=maybe("EUR", "EUR", "NGN", "USD", "AUD", "MNT"),
        price_period=maybe("month", "month", "week", "year", "day"),
        transaction=maybe("rent", "rent", "sale"),
        property_type=maybe("room", "studio", "house"),
        bedrooms=maybe(0, 1, 2),
        rooms=maybe(1, 1.5, 2),
        area_m2=maybe(0, 40, 60, 75.5),
        bathrooms=maybe(1, 1.5),
        floor=maybe(0, 1),
        year_built=maybe(1990, 2000),
        energy_class=maybe("A", "A+"),
        furnished=maybe(True, False),
        bills_included=maybe(True, False),
        service_charge=maybe(Decimal(0), Decimal(100), Decimal("23.08")),
        available_from=maybe(*DAYS),
        total_cost=chance.choice([None, None, Decimal(1500), Decimal(1700)]),
        agent=maybe("Müller & Söhne", "MÜLLER Immobilien", "100% Homes"),
        features={
            name: value
            for name in FEATURES
            if (value := chance.choice([True, False, *[None] * 6])) is not None
        },
        attributes={name: value for name, value in stated.items() if value is not None and number % 3},
    )
    latitude, longitude = maybe(*GRID, (6.5, 3.4), (52.2, 4.3), (52, 179.99)) or (None, None)
    return one, {
        "country": maybe("NL", "NL", "NG", "AU", "GB", "QQ"),
        "place_key": maybe(*PLACES),
        "latitude": latitude,
        "longitude": longitude,
        "geo_precision": latitude and maybe("exact", "street", "neighbourhood", "city"),
        "detailed_at": chance.choice([None, datetime(2026, 3, 1, tzinfo=UTC)]),
        "status": chance.choice(["active", "active", "active", "removed"]),
    }


def some(values):
    return st.lists(st.sampled_from(values), min_size=1, max_size=2).map(tuple)


VALUES = {
    **dict.fromkeys(["min_price", "max_price", "max_monthly_cost"], st.sampled_from(AMOUNTS)),
    **dict.fromkeys(["min_price_per_m2", "max_price_per_m2"], st.sampled_from(AMOUNTS[:4])),
    **dict.fromkeys(["min_over_estimate", "max_over_estimate"], st.sampled_from([-6.25, 0.0, 50.0])),
    "currency": st.sampled_from(["EUR", "NGN"]),
    **dict.fromkeys(["min_rooms", "max_rooms"], st.sampled_from([1.0, 1.5, 2.0])),
    **dict.fromkeys(["min_area", "max_area"], st.sampled_from([0.0, 60.0, 75.5])),
    "property_types": some(["room", "studio", "house"]),
    "attributes": some(ATTRIBUTES + FACTS),
    **dict.fromkeys(["places", "without_places"], some(PLACES)),
    "without_agents": some(["müller", "100%", "a_b", "SÖHNE"]),
    "near": st.builds(
        lambda point, km: Circle(*point, km),
        st.sampled_from([*GRID[::8], (52.0, -179.99), (89.9, 0.0)]),
        st.sampled_from([0.5, 3.0, 30.0]),
    ),
    "max_commute": some(["work=20", "work=22", "gym=90"]),
    "polygon": st.lists(st.sampled_from(GRID), min_size=3, max_size=6).map(tuple),
    **dict.fromkeys(["sources", "without_sources"], some(["one", "two", "nowhere"])),
    **dict.fromkeys(["words", "without_words"], some(PHRASES)),
    **dict.fromkeys(["strict", "include_swaps"], st.booleans()),
}


def drawn(one):
    """For a filter with no entry above, values of its kind."""
    if one.value.choices:
        item = st.sampled_from(one.value.choices)
    else:
        item = st.sampled_from(
            {"number": [0, 1, 2, 1990], "date": DAYS, "text": PLACES + PHRASES}[one.value.control]
        )
    return st.lists(item, min_size=1, max_size=2).map(tuple) if one.value.many else item


VALUES = {name: VALUES[name] if name in VALUES else drawn(one) for name, one in FILTERS.items()}


@st.composite
def any_filters(draw):
    names = draw(st.lists(st.sampled_from(list(VALUES)), min_size=1, max_size=4, unique=True))
    values = {name: draw(VALUES[name]) for name in (*names, "strict")}
    for low, high in RANGES.items():
        if low in values and high in values:
            values[low], values[high] = sorted((values[low], values[high]))
    if "period" in values or "max_monthly_cost" in values:
        values.pop("transaction", None)
    if set(values.get("features", ())) & set(values.get("without_features", ())):
        del values["features"]
    return Filters(**values)


def fill(installation):
    """Returns the rows of the listings, and those of the properties with their listings."""
    chance = random.Random(7)
    adverts, columns = zip(*(made_up(chance, number) for number in range(180)), strict=True)
    ids = store(installation, *adverts)
    with installation.db.write() as connection:
        update_rows(connection, listings, dict(zip(ids, columns, strict=True)))
        gone = listings.update().filter_by(status="removed").values(off_market_at=installation.now())
        connection.execute(gone)
        owners = [row["property_id"] for row in listing_rows(connection, ids)]
        refresh_properties(connection, owners)
        move_listings(connection, {n: chance.choice(owners[:60]) for n in sorted(ids)[120:]})
        rows, members = listing_rows(connection, ids), defaultdict(list)
        for row in rows:
            members[row["property_id"]].append(row)
        subjects = connection.execute(select(properties).order_by(properties.c.id)).mappings().all()
        valued = {row["id"]: made_up_estimate(chance, row) for row in subjects if chance.random() < 0.8}
        when = {"revision": 0, "valued_at": installation.now(), "newest_property": 0}
        connection.execute(estimates.insert(), [one | when | {"property_id": n} for n, one in valued.items()])
        return (
            [({**row, **valued.get(row["property_id"], {})}, [row]) for row in rows],
            [({**row, **valued.get(row["id"], {})}, members[row["id"]]) for row in subjects],
        )


def made_up_estimate(chance, row):
    amount = chance.choice([None, *AMOUNTS[4:]])
    period = chance.choice([row["price_period"]] * 4 + ["year"])
    return dict(zip(ESTIMATE_NAMES, (amount, amount, amount, row["currency"], period), strict=True))
