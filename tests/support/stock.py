"""A small catalog with every kind of value in it."""

from datetime import UTC, date, datetime
from decimal import Decimal

from doorstep.history.removals import Proof, remove_listings
from doorstep.history.sightings import Sighting
from tests.support.listings import make_listing, store


def stock(installation, clock):
    """A full listing, one with awkward text, and a sparse one that has left the market."""
    full = make_listing(
        "007",
        "1234.5",
        title="Töölö, by the sea",
        description='Two lines,\nwith "quotes"  and <b>tags</b> &amp; more; really',
        bedrooms=0,
        floor=-1,
        area_m2=41.125,
        postcode="00250",
        city="Helsinki",
        country="FI",
        latitude=60.18,
        longitude=24.92,
        geo_precision="exact",
        furnished=False,
        deposit=Decimal(2000),
        available_from=date(2026, 4, 1),
        listed_at=datetime(2026, 2, 1, 9, 30, tzinfo=UTC),
        photos=["https://portal.example/a,b.jpg", "https://portal.example/c.jpg"],
        attributes={"lift": True, "toilets": 2, "ceiling": 3, "code": "0042", "Lift": "-new"},
    )
    awkward = make_listing(
        "2",
        900,
        title='=HYPERLINK("https://x.example")',
        description="'=already quoted",
        agent="<r>A & B</r>",
        address="+31 Main St",
        attributes={"lift": False, "ceiling": 2.5, "=name": "@home"},
    )
    *_, leaving = store(
        installation, full, awkward, make_listing("3", 400000, transaction="sale"), via="detail"
    )
    clock.advance(days=2, microseconds=5)
    with installation.db.write() as connection:
        proofs = {leaving: Proof("sold", "HTTP 410")}
        remove_listings(connection, installation, proofs, Sighting(via="check", at=installation.now()))
    return installation
