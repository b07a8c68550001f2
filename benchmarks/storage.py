"""How much of a PostgreSQL database a year of made-up listings takes, indexes included.

Each has a 700-byte description, ten photo URLs and five events, and goes through the real recording and
matching. A plain VACUUM stands in for autovacuum; nothing is compacted. The peer is the same data as JSON.
"""

import argparse
import random
import tempfile
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from pathlib import Path

import orjson
import psycopg

from benchmarks.made_up_listings import COLUMNS, WORDS, market
from doorstep.collect.feeds import add_feed, note_shown
from doorstep.history.intake import store_sightings
from doorstep.history.removals import Proof, remove_listings
from doorstep.history.sightings import Sighting
from doorstep.installation import open_installation
from doorstep.market import update_market
from doorstep.market.valuation import refresh_estimates
from doorstep.match.assign import assign_properties
from doorstep.model import Listing
from doorstep.model.plain import plain_listing
from doorstep.settings import Settings
from doorstep.store import work
from doorstep.store.batches import batches
from tests.support.postgres import running_postgres

NOW = datetime(2026, 12, 28, tzinfo=UTC)
WEEK = timedelta(weeks=1)
WEEKS, WEEKS_STILL_ACTIVE = 50, 6
VALUED = 500  # homes; valuing is slow and its rows are of one width, so the rest is worked out
TARGET_MB = 500

SIZES = """
    SELECT relname, pg_table_size(relid), pg_indexes_size(relid) FROM pg_stat_user_tables
    ORDER BY pg_total_relation_size(relid) DESC
"""
UNVALUED = """
    SELECT (pg_relation_size('estimates') + pg_indexes_size('estimates'))
        * ((SELECT count(*) FROM properties)::float / count(*) - 1)
    FROM estimates
"""


def description(listing, chance):
    """In sentences, as capitals and punctuation take room of their own."""
    words = [*(listing["description"] or "").split(), *chance.choices(WORDS, k=150)]
    sentences = (f"{' '.join(some[:5])}, {' '.join(some[5:])}." for some in batches(words, 12))
    return " ".join(sentence.capitalize() for sentence in sentences)[:700]


def full_listing(listing, chance):
    values = {name: listing[name] for name in COLUMNS}
    site = f"https://www.{listing['source']}.example"
    return Listing(
        **values
        | {
            "url": f"{site}/property/{listing['external_id']}/{listing['title'].replace(' ', '-').lower()}",
            "price": Decimal(listing["price"]),
            "price_period": "month" if listing["transaction"] == "rent" else None,
            "description": description(listing, chance),
            "photos": [f"{site}/media/1024x768/{chance.getrandbits(128):032x}.jpg" for _ in range(10)],
        }
    )


def live_through(installation, seen, listed_at, *, leaves):
    """Listed, cut three times, and then removed or cut again."""
    for step in range(5):
        sighting = Sighting(via="check", at=listed_at + step * WEEK, silent=True)
        with installation.db.write() as connection:
            if step < 4 or not leaves:
                priced = [replace(one, price=one.price * (100 - 2 * step) / 100) for one in seen]
                ids = store_sightings(connection, installation, priced, sighting).ids.values()
            else:
                remove_listings(
                    connection, installation, dict.fromkeys(ids, Proof("unknown", "HTTP 404")), sighting
                )
            if step == 0:
                feed = add_feed(connection, "https://portal-a.example/", "portal-a", NOW, trusted=False)
                note_shown(connection, installation, feed, ids, sighting.at)
                assign_properties(connection, installation, ids)
            work.take_over(connection, "match", ids)  # matching again would only rewrite the same rows


def fill(installation, database, size):
    chance, as_json = random.Random(1), 0
    for week, listings in enumerate(batches(market(size), -(-size // WEEKS))):
        seen = [full_listing(listing, chance) for listing in listings]
        as_json += sum(len(orjson.dumps(plain_listing(one))) for one in seen)
        for batch in batches(seen, 500):
            live_through(
                installation, batch, NOW - (WEEKS + 3 - week) * WEEK, leaves=week < WEEKS - WEEKS_STILL_ACTIVE
            )
            database.execute("VACUUM listings")  # a batch leaves more dead rows than its setting allows
        database.execute("VACUUM ANALYZE")
    update_market(installation)
    refresh_estimates(installation, limit=VALUED)
    database.execute("VACUUM")
    return as_json


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--listings", type=int, default=100_000)
    size = parser.parse_args().listings
    with running_postgres() as server, server.database() as url, tempfile.TemporaryDirectory() as folder:
        settings = Settings(database_url=url, raw_url=None)
        with (
            open_installation(Path(folder), settings=settings, clock=lambda: NOW) as installation,
            psycopg.connect(url, autocommit=True) as database,
        ):
            as_json = fill(installation, database, size)
            counts = "SELECT (SELECT count(*) FROM listings), (SELECT count(*) FROM events)"
            print("{:,} listings, {:,} events".format(*database.execute(counts).fetchone()))
            print(f"  {'MB':<20}{'table':>8}{'indexes':>9}")
            for name, table, indexes in database.execute(SIZES):
                if table + indexes >= 100_000:
                    print(f"  {name:<20}{table / 1e6:>8.1f}{indexes / 1e6:>9.1f}")
            [total] = database.execute("SELECT pg_database_size(current_database())").fetchone()
            [unvalued] = database.execute(UNVALUED).fetchone()
    print(
        f"The whole database: {total / 1e6:,.0f} MB, and about {unvalued / 1e6:,.0f} more once all are valued"
    )
    print(f"  (target: under {TARGET_MB} for 100,000 listings)")
    print(f"The listings alone, as JSON: {as_json / 1e6:,.0f} MB")


if __name__ == "__main__":
    main()
