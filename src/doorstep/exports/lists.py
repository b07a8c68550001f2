"""A list, or one of its batches, as a table: a row for each parcel, or for each owner."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from sqlalchemy import Connection

from doorstep.exports.datasets import snapshot
from doorstep.exports.table import Column, Row, Table
from doorstep.installation import Installation
from doorstep.model.cells import Kind
from doorstep.model.errors import Forbidden, UsageError
from doorstep.model.signal import OWNER_DETAILS, PARCEL_DETAILS, DetailKind
from doorstep.records.lists.batches import Batch, batch_rows, forget_batch, get_batch, make_batch
from doorstep.records.lists.do_not_mail import do_not_mail_test
from doorstep.records.lists.letters import letter_of, undeliverable
from doorstep.records.lists.rows import every_row
from doorstep.records.lists.saved import SavedList

_WRITTEN_AS: dict[DetailKind, Kind] = {
    "choice": "text",
    "year": "integer",
    "date": "date",
    "money": "number",
    "area": "integer",
}
_PARCEL = [
    *map(Column, ("county", "parcel_id", "address", "town", "postcode")),
    Column("value", "number"),
    *(Column(name, "boolean") for name in ("absentee", "out_of_state", "company_owner")),
    *(Column(name, "number") for name in ("latitude", "longitude")),
    Column("joined_at", "time"),
]
_OWNER = [Column(name) for name in OWNER_DETAILS]
_HOLDINGS = [
    Column("parcels", "integer"),
    Column("parcel_ids"),
    Column("addresses"),
    Column("value", "number"),
]
_GROUNDS = [Column("why"), Column("documents")]
# These come last, so that a mail merge that counts columns finds the others in their places.
_DETAILS = [Column(name, _WRITTEN_AS[kind]) for name, kind in PARCEL_DETAILS.items()]
_RANK = [Column("public_body", "boolean"), Column("kinds_of_signal", "integer")]
_DELIVERY = [Column("undeliverable")]


@dataclass
class Tally:
    undeliverable: int = 0  # rows
    do_not_mail: int = 0  # parcels that were left out


@dataclass(frozen=True)
class ListTable(Table):
    batch: Batch | None = None
    tally: Tally = field(default_factory=Tally)  # complete once the rows are read


@contextmanager
def open_list(
    installation: Installation,
    saved: SavedList,
    *,
    owners: bool,
    by_owner: bool = False,
    only_new: bool = False,
    batch: int | None = None,
) -> Iterator[ListTable]:
    """Give a list, or one of its batches, as a table. Read its rows inside the block.

    With `only_new`, what is new is stored as a batch, unless the block raises.
    """
    if only_new and batch:
        raise UsageError("Ask for what is new or for an earlier batch, and not for both.")
    made = new_batch(installation, saved, owners=owners, by_owner=by_owner) if only_new else None
    try:
        with snapshot(installation) as connection:
            rows: Iterable[Row] = ()
            if stored := get_batch(connection, saved, batch) if batch else made:
                rows, by_owner = batch_rows(connection, stored, owners=owners), by_owner or stored["by_owner"]
            elif not only_new:
                rows = every_row(connection, saved, installation.now(), owners=owners)
            _check_role(owners=owners, by_owner=by_owner)
            yield _table(connection, saved, rows, stored, owners=owners, by_owner=by_owner)
    except BaseException:
        if made:
            with installation.db.write() as connection:
                forget_batch(connection, made)
        raise


def new_batch(installation: Installation, saved: SavedList, *, owners: bool, by_owner: bool) -> Batch | None:
    """Store what is new on a list as a batch. None if nothing is new."""
    _check_role(owners=owners, by_owner=by_owner)
    with installation.db.write() as connection:
        return make_batch(connection, saved, installation.now(), owners=owners, by_owner=by_owner)


def _check_role(*, owners: bool, by_owner: bool) -> None:
    if by_owner and not owners:
        raise Forbidden("One row for each owner needs a role that may see owners' details.")


def _table(
    connection: Connection,
    saved: SavedList,
    rows: Iterable[Row],
    batch: Batch | None,
    *,
    owners: bool,
    by_owner: bool,
) -> ListTable:
    tally = Tally(do_not_mail=batch["do_not_mail"] if batch else 0)
    if not owners:
        columns = [*_PARCEL, *_GROUNDS, *_DETAILS, *_RANK]
        return ListTable("parcels", columns, _by_parcel(rows), batch=batch)
    entry_for = do_not_mail_test(connection, saved["owner_id"])

    def allowed() -> Iterator[Row]:
        """Yield the rows that are not on the do-not-mail list, which may be newer than the batch."""
        for row in rows:
            if entry_for(row):
                tally.do_not_mail += 1
            else:
                yield row

    def addressed(letters: Iterable[Row]) -> Iterator[Row]:
        for row in letters:
            fault = undeliverable(row)
            tally.undeliverable += bool(fault)
            yield {**row, "mail_name": row["mail_name"] or row["owner"], "undeliverable": fault}

    if by_owner:
        columns = [*_OWNER, *_HOLDINGS, *_GROUNDS, *_RANK, *_DELIVERY]
        return ListTable("owners", columns, addressed(_by_owner(allowed())), batch=batch, tally=tally)
    columns = [*_PARCEL, *_OWNER, *_GROUNDS, *_DETAILS, *_RANK, *_DELIVERY]
    return ListTable("parcels", columns, addressed(_by_parcel(allowed())), batch=batch, tally=tally)


def _by_parcel(rows: Iterable[Row]) -> Iterator[Row]:
    for row in rows:
        # An export's uses exclude each other, and "residential" only says that it is one of three.
        vague = {"land_use": None} if row.get("land_use") == "residential" else {}
        yield {**row, **vague, **_grounds([row])}


def _by_owner(rows: Iterable[Row]) -> Iterator[Row]:
    """Yield one row for each owner, where their first parcel ranks."""
    holdings: dict[object, list[Row]] = {}
    for row in rows:
        holdings.setdefault(letter_of(row), []).append(row)
    for held in holdings.values():
        values = [row["value"] for row in held]
        yield {
            **held[0],
            "parcels": len(held),
            "parcel_ids": "; ".join(row["parcel_id"] for row in held),
            "addresses": "; ".join(filter(None, (row["address"] for row in held))),
            "value": None if None in values else sum(values),
            **_grounds(held),
        }


def _grounds(rows: list[Row]) -> Row:
    why = dict.fromkeys(reason for row in rows for reason in row["why"])
    shown_by = dict.fromkeys(_cited(one) for row in rows for one in row["documents"])
    return {"why": "; ".join(why), "documents": "; ".join(shown_by)}


def _cited(document: Row) -> str:
    number = f"document {document['id']}"
    return number if document["name"] == number else f"{document['name']} ({number})"
