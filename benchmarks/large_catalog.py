"""Fills PostgreSQL with a million listings in minutes, by copying a made-up catalog in SQL.

Each copy of a home has its own price, size, position and house number, and shares its text. In the
simulator's city, every listing is sketched and filed as matching does it. Nothing is ever compared with the
others, so their sketches and blocks only take up the room that real ones would.
"""

from concurrent.futures import ThreadPoolExecutor

import psycopg
from psycopg.sql import SQL, Identifier
from sqlalchemy import select

from benchmarks.made_up_catalog import catch_up_sequences, fill
from doorstep.history.listings import listing_rows, stored_listing
from doorstep.installation import Installation
from doorstep.match.index import Index
from doorstep.match.sketch import sketch_of
from doorstep.model.garbage import cycle_collector_paused
from doorstep.store.batches import batches
from doorstep.store.schema.history import events, listings, properties

ORIGINALS = 10_000
CITY = "nl/amsterdam"
BLOCKS_A_LISTING = 4

_INDEXES = """
    SELECT indexname, indexdef FROM pg_indexes WHERE tablename IN ('properties', 'listings', 'events')
    AND indexname NOT IN (SELECT conname FROM pg_constraint)
"""
_OTHER_SKETCHES = """
    INSERT INTO match_sketches (listing_id, sketch)
    SELECT id, (SELECT sketch FROM match_sketches LIMIT 1) FROM listings ON CONFLICT DO NOTHING
"""
_OTHER_BLOCKS = """
    INSERT INTO match_blocks SELECT hashint8extended(id, n), substring(int8send(id << 8) FROM 4)
    FROM listings, generate_series(1, %s) AS n WHERE NOT starts_with(place_key, %s) ORDER BY 1
    ON CONFLICT DO NOTHING
"""


def fill_by_copying(installation: Installation, size: int) -> None:
    originals = min(ORIGINALS, size // 2)
    fill(installation, originals)
    with _connected(installation) as connection:
        connection.execute("SET session_replication_role = replica")  # the copies' references need no check
        indexes = connection.execute(_INDEXES).fetchall()
        for name, _ in indexes:
            connection.execute(SQL("DROP INDEX {}").format(Identifier(name)))
        for statement in _copying(originals, size):
            connection.execute(statement)
        with ThreadPoolExecutor(1) as beside:
            indexing = beside.submit(lambda: [connection.execute(definition) for _, definition in indexes])
            _file_the_city(installation)
            indexing.result()
        connection.execute(_OTHER_SKETCHES)
        connection.execute(_OTHER_BLOCKS, [BLOCKS_A_LISTING, CITY])
        connection.execute("VACUUM ANALYZE")  # as autovacuum would have, long since
    with installation.db.write() as connection:
        catch_up_sequences(connection)


def _connected(installation: Installation) -> psycopg.Connection:
    assert installation.settings.database_url
    return psycopg.connect(installation.settings.database_url.get_secret_value(), autocommit=True)


def _copying(originals: int, size: int) -> list[str]:
    """Copy n has the ids of the originals plus n times their number."""

    def moved(name: str) -> str:
        return f"{name} + n * {originals}"

    def facts(home: str) -> dict[str, str]:
        def chance(salt: int) -> str:  # from -1 to 1, and the same for a home and its listings
            return f"(hashint8extended({moved(home)}, {salt}) / 2 ^ 63)"

        scale = f"(1 + 0.2 * {chance(1)})"
        pinned = "(geo_precision = 'exact')::int"
        return {
            **{name: f"round({name} * {scale} / 500) * 500" for name in ("price", "comparable_price")},
            "area_m2": f"round((area_m2 * {scale})::numeric, 1)",
            "latitude": f"latitude + 0.005 * {pinned} * {chance(2)}",
            "longitude": f"longitude + 0.008 * {pinned} * {chance(3)}",
            "address": f"split_part(address, ' ', 1) || ' ' || round(101 + 100 * {chance(4)})",
            "id": moved("id"),
        }

    own_ids = {"property_id": moved("property_id"), "external_id": f"({moved('id')})::text"}
    copies = (
        (properties, "lead_listing_id", facts("id") | {"lead_listing_id": moved("lead_listing_id")}),
        (listings, "id", facts("property_id") | own_ids),
        (events, "listing_id", {"id": "nextval('events_id_seq')", "listing_id": moved("listing_id")}),
    )
    statements = []
    for table, listing_id, changed in copies:
        names = ", ".join(f'"{one.name}"' for one in table.c)
        values = ", ".join(changed.get(one.name, f'"{one.name}"') for one in table.c)
        statements.append(
            f"INSERT INTO {table.name} ({names}) SELECT {values} "
            f"FROM generate_series(1, {size // originals}) AS n, {table.name} "
            f"WHERE {moved(listing_id)} <= {size}"
        )
    return statements


def _file_the_city(installation: Installation) -> None:
    with installation.db.read() as connection:
        in_city = select(listings.c.id).where(listings.c.place_key.startswith(CITY)).order_by(listings.c.id)
        ids = connection.scalars(in_city).all()
    for batch in batches(ids, 20_000):
        with installation.db.write() as connection, cycle_collector_paused():
            sketches = []
            for row in listing_rows(connection, batch):
                sketches.append(sketch := sketch_of(stored_listing(row)))
                sketch.id = row["id"]
            index = Index(connection)
            index.file(sketches)
            index.save(sketches)
