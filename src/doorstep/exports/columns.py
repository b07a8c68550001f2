"""Each dataset's columns, in order."""

from collections.abc import Iterable

from sqlalchemy import JSON, Boolean, Date, Double, Integer
from sqlalchemy import Table as StoredTable

from doorstep.exports.table import Column
from doorstep.match.review import EXPORT_COLUMNS
from doorstep.model.cells import Kind
from doorstep.model.plain import LATER_KEYS, LISTING_KEYS, MAPPING_KEYS
from doorstep.search.estimates import AMOUNTS
from doorstep.store.schema.collect import rejects, runs
from doorstep.store.schema.columns import Moment, Money
from doorstep.store.schema.history import FACT_NAMES, events, listings, properties

_KINDS: dict[type, Kind] = {
    Moment: "time",
    Money: "number",
    Double: "number",
    Integer: "integer",
    Boolean: "boolean",
    Date: "date",
    JSON: "list",
}


def stored_columns(table: StoredTable, names: Iterable[str]) -> list[Column]:
    """Columns of these names, typed as the database has them. One from another table is text."""
    return [Column(str(name), _kind(table, name)) for name in names]


def _kind(table: StoredTable, name: str) -> Kind:
    if name in MAPPING_KEYS:
        return "mapping"
    stored = table.c[name].type if name in table.c else None
    return next((kind for known, kind in _KINDS.items() if isinstance(stored, known)), "text")


_LIFE = ("status", "first_seen_at", "last_seen_at", "on_market_since", "off_market_at")
_INTERNAL = ("comparable_price", "place_key")

WARNINGS = Column("warnings", "list")
LISTINGS = [
    *stored_columns(listings, (key for key in LISTING_KEYS if key not in ("attributes", *LATER_KEYS))),
    *stored_columns(listings, ("property_id", *_LIFE, "attributes", *LATER_KEYS, "has_page")),
]
PROPERTIES = [
    Column("property_id", "integer"),
    *stored_columns(properties, (name for name in FACT_NAMES if name not in (*_INTERNAL, *LATER_KEYS))),
    *stored_columns(properties, ("listing_count", "photo", "source", "external_id", "url")),
    *(Column(name, "number") for name in (*AMOUNTS, "over_estimate")),
    *stored_columns(properties, (name for name in LATER_KEYS if name in FACT_NAMES)),
    WARNINGS,
]
EVENTS = [
    *stored_columns(events, ("kind", "at", "source", "external_id")),
    Column("property_id", "integer"),
    *stored_columns(events, ("old_price", "new_price", "currency", "price_period", "reason", "evidence")),
    *stored_columns(events, ("silent", "recorded_at", "run_id")),
]
REJECTS = [
    *stored_columns(
        rejects, ("reject_id", "source", "document", "row", "external_id", "reason", "created_at")
    ),
    Column("sheet_row", "integer"),
    Column("values", "mapping"),
]
_JUDGED: dict[str, Kind] = {
    "property_id_a": "integer",
    "property_id_b": "integer",
    "score": "number",
    "decided_at": "time",
}
DUPLICATES = [Column(str(name), _JUDGED.get(name, "text")) for name in EXPORT_COLUMNS]
RUNS = [
    Column("run_id", "integer"),
    *stored_columns(
        runs, ("kind", "source", "target", "started_at", "ended_at", "as_of", "outcome", "message")
    ),
    Column("counts", "mapping"),
]
SIGNALS = [
    *map(Column, ("external_id", "kind", "status")),
    Column("date", "date"),
    Column("amount", "number"),
    *map(Column, ("county", "address", "stated_parcel_id")),
    Column("parties", "list"),
    *map(Column, ("case_number", "parcel_id")),
    Column("confidence", "number"),
    Column("document"),
    *(Column(name, "integer") for name in ("document_id", "row", "signal_id")),
    Column("closed", "boolean"),
    *map(Column, ("state", "reason", "source")),
]
OF_A_MATCH = [
    Column("signal_id", "integer"),
    *map(Column, ("county", "parcel_id")),
    Column("confidence", "number"),
    Column("document"),
    Column("document_id", "integer"),
]
