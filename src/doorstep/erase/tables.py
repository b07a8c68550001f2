"""Look for a name in every table, and take it out. A table that is added later is covered unasked."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import orjson
from sqlalchemy import JSON, Column, Connection, Table, Text, UniqueConstraint, select

from doorstep.model.names import Name, blotted, is_named
from doorstep.model.signal import OWNER_DETAILS
from doorstep.store.batches import Values
from doorstep.store.copy import tables_in_order
from doorstep.store.schema.columns import Deflated

# What people have set up stops working without its text, so it is pointed out and left to them.
SET_UP = frozenset(
    {"users", "api_keys", "google_accounts", "destinations", "searches", "commutes", "parcel_lists"}
    | {"sources", "feeds", "mailboxes", "record_sources", "cities", "city_sites", "site_lists"}
)
# Their rows are about the person, or are made again.
_DELETED = ("rejects", "submissions", "enquiries", "templates", "data_requests")
_CODE = re.compile(r"[a-z_]+|[A-Z]{2,3}")  # a status or a currency stays, even if an agency is called Active
_NEVER_NAMED = ("erasures", "identity", "signing_keys", "work", "counties", "places", "place_moves")
# John Smith Road is a place. A listing's words follow from its text, and its description is packed by them.
_SPARED = frozenset(
    {"address", "town", "city", "neighbourhood", "places", "stated_city", "stated_neighbourhood"}
    | {"place_key", "parent_key", "street", "words", "hash", "digest"}
)


def naming_rows(connection: Connection, names: Sequence[Name]) -> Iterator[tuple[Table, Values]]:
    """Each row that holds a name, by its primary key."""
    for table in tables_in_order():
        if table.name not in _NEVER_NAMED and (columns := _text_columns(table)):
            keys = list(table.primary_key)
            query = select(*keys, *(column.label(None) for column in columns))
            for row in connection.execute(query.execution_options(yield_per=1000)):
                if is_named(names, [_plain(value) for value in row[len(keys) :] if value], _CODE):
                    yield table, {key.name: value for key, value in zip(keys, row, strict=False)}


def erase_from_row(connection: Connection, names: Sequence[Name], table: Table, key: Values) -> None:
    found = connection.execute(select(*_text_columns(table)).filter_by(**key)).first()
    row = found._asdict() if found else {}
    changes = {
        name: _without(names, value) for name, value in row.items() if is_named(names, _plain(value), _CODE)
    }
    unique = [one for one in table.constraints if isinstance(one, UniqueConstraint)]
    is_key = any(name in one.columns for name in changes for one in (table.primary_key, *unique))
    if changes and (table.name in _DELETED or (is_key and not _is_referred_to(table))):
        connection.execute(table.delete().filter_by(**key))
    elif changes:
        connection.execute(table.update().filter_by(**key).values(changes))


def _text_columns(table: Table) -> list[Column[Any]]:
    if table.name == "descriptions":  # JSON, as bytes
        return [table.c.content]
    texts = (one for one in table.c if isinstance(one.type, Text | JSON | Deflated))
    return [one for one in texts if one.name not in _SPARED]


def _plain(value: Any) -> Any:
    return orjson.loads(value) if isinstance(value, bytes) else value


def _without(names: Sequence[Name], value: Any) -> Any:
    if isinstance(value, bytes):
        return orjson.dumps(_without(names, _plain(value)))
    if isinstance(value, dict) and is_named(names, [value.get(field) for field in OWNER_DETAILS]):
        value = {field: one for field, one in value.items() if field not in OWNER_DETAILS}  # a parcel's copy
    return blotted(names, value, _CODE)


def _is_referred_to(table: Table) -> bool:
    keys = (key for other in tables_in_order() for key in other.foreign_keys)
    return any(key.references(table) and key.ondelete is None for key in keys)
