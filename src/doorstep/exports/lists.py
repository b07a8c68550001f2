"""A list as a table: a row for each parcel, or for each owner."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from doorstep.exports.datasets import snapshot
from doorstep.exports.table import Column, Row, Table
from doorstep.installation import Installation
from doorstep.model.errors import Forbidden
from doorstep.model.text import fold
from doorstep.places.address.doors import read_doors
from doorstep.records.lists.rows import OWNER_DETAILS, every_row
from doorstep.records.lists.saved import SavedList, mark_exported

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


@contextmanager
def open_list(
    installation: Installation,
    saved: SavedList,
    *,
    owners: bool,
    by_owner: bool = False,
    only_new: bool = False,
) -> Iterator[Table]:
    """Read its rows inside the block. What was new counts as exported only if the block ends well."""
    if by_owner and not owners:
        raise Forbidden("One row for each owner needs a role that may see owners' details.")
    written: list[int] = []

    def noted(rows: Iterable[Row]) -> Iterator[Row]:
        for row in rows:
            written.append(row["id"])
            yield row

    with snapshot(installation) as connection:
        rows = noted(every_row(connection, saved, installation.now(), owners=owners, only_new=only_new))
        yield _table(rows, owners=owners, by_owner=by_owner)
    if only_new:
        with installation.db.write() as connection:
            mark_exported(connection, saved["id"], written, installation.now())


def _table(rows: Iterable[Row], *, owners: bool, by_owner: bool) -> Table:
    if by_owner:
        return Table("owners", [*_OWNER, *_HOLDINGS, *_GROUNDS], _by_owner(rows))
    columns = [*_PARCEL, *(_OWNER if owners else ()), *_GROUNDS]
    return Table("parcels", columns, ({**row, **_addressee(row), **_grounds([row])} for row in rows))


def _by_owner(rows: Iterable[Row]) -> Iterator[Row]:
    """One letter for each name at each mailing address. Namesakes with no address stay apart."""
    holdings: dict[object, list[Row]] = {}
    for row in rows:
        name = "".join(filter(str.isalnum, fold(row["owner"] or row["mail_name"] or "")))
        doors = [door._replace(town="") for door in read_doors(row["mail_address"] or "")]
        owner = (name, *doors, row["mail_postcode"] or fold(row["mail_town"] or ""))
        holdings.setdefault(owner if name and doors else row["id"], []).append(row)
    for held in holdings.values():
        values = [row["value"] for row in held]
        yield {
            **held[0],
            **_addressee(held[0]),
            "parcels": len(held),
            "parcel_ids": "; ".join(row["parcel_id"] for row in held),
            "addresses": "; ".join(filter(None, (row["address"] for row in held))),
            "value": None if None in values else sum(values),
            **_grounds(held),
        }


def _addressee(row: Row) -> Row:
    return {"mail_name": row.get("mail_name") or row.get("owner")}


def _grounds(rows: list[Row]) -> Row:
    why = dict.fromkeys(reason for row in rows for reason in row["why"])
    shown_by = dict.fromkeys(_cited(one) for row in rows for one in row["documents"])
    return {"why": "; ".join(why), "documents": "; ".join(shown_by)}


def _cited(document: Row) -> str:
    number = f"document {document['id']}"
    return number if document["name"] == number else f"{document['name']} ({number})"
