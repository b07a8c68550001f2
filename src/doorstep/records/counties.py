"""Counties by name, and the kinds of work that their records go through."""

import re
from collections.abc import Mapping
from typing import TypedDict

from sqlalchemy import Connection, exists, select

from doorstep.model import UsageError
from doorstep.model.errors import NotFound
from doorstep.model.text import fold
from doorstep.store.batches import upsert
from doorstep.store.rows import fetch_one
from doorstep.store.schema.records import counties, parcels

COLLECT, EXTRACT, MATCH, LISTS = "collect_records", "extract_records", "match_signals", "refresh_lists"
UNREAD = ""  # the digest of a parcel or a signal that is to be taken afresh from its files
ONLY = 0  # the subject of work that there is one of


class CountyRow(TypedDict):
    id: int
    name: str
    corrections: dict[str, dict[str, str]]


def find_county(connection: Connection, name: str) -> CountyRow:
    row = fetch_one(connection, CountyRow, select(counties).filter_by(key=_key(name)))
    if row is None:
        known = ", ".join(county_names(connection)) or "none yet"
        raise NotFound(f"There is no county '{name}'. Loaded: {known}.")
    return row


def county_names(connection: Connection) -> list[str]:
    return list(connection.scalars(select(counties.c.name).order_by(counties.c.key)))


def has_roll(connection: Connection, county_id: int) -> bool:
    return bool(
        connection.scalar(select(exists().where(parcels.c.county_id == county_id, ~parcels.c.retired)))
    )


def open_county(connection: Connection, name: str) -> CountyRow:
    """The county of this name, which is created if it is new."""
    if not _key(name) or len(name) > 100:
        raise UsageError("A county needs a name of at most 100 characters.")
    blank = {"corrections": {}, "towns": [], "postcodes": [], "hyphenated": False}
    insert = upsert(connection, counties).values(key=_key(name), name=name.strip(), **blank)
    connection.execute(insert.on_conflict_do_nothing())
    return find_county(connection, name)


def remember_columns(
    connection: Connection, county: CountyRow, table: str, corrections: Mapping[str, str]
) -> None:
    merged = county["corrections"] | {table: corrected(county["corrections"].get(table, {}), corrections)}
    connection.execute(counties.update().filter_by(id=county["id"]).values(corrections=merged))


def corrections_of(connection: Connection, name: str, table: str) -> dict[str, str]:
    """A county's corrected columns for its rolls or its signals. Empty if the county is not known yet."""
    stored = connection.scalar(select(counties.c.corrections).filter_by(key=_key(name)))
    return dict((stored or {}).get(table, {}))


def corrected(earlier: Mapping[str, str], later: Mapping[str, str]) -> dict[str, str]:
    """Merge later corrections into earlier ones.

    A column that is given a field takes it from whichever had it, unless the field takes several.
    """
    taken = set(later.values()) - {"ignore", "mail_address", "mail_name"}
    return {header: field for header, field in earlier.items() if field not in taken} | dict(later)


def _key(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", fold(name)))
