"""Carry out an erasure. It holds from its first step, and a second try finishes one that was cut short."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import fields
from datetime import timedelta

from sqlalchemy import Connection, select

from doorstep.collect.files.upload_folders import clear_uploads
from doorstep.erase.find import Erasure
from doorstep.erase.listings import delete_listings
from doorstep.erase.tables import erase_from_row
from doorstep.history.intake import identity, save_changes
from doorstep.history.listings import listing_rows, stated_listing
from doorstep.history.sightings import Change, Sighting
from doorstep.installation import Installation
from doorstep.match.assign import assign_properties
from doorstep.model.names import is_named
from doorstep.model.signal import Parcel
from doorstep.records.collect.erased import erase_from_file
from doorstep.records.collect.report import without_erased
from doorstep.store.batches import Values, batches
from doorstep.store.database import lock_catalog, lock_outbox
from doorstep.store.erasures import Erased, add_erasure
from doorstep.store.journal import drop_journals
from doorstep.store.raw import DocumentLost
from doorstep.store.schema.collect import documents
from doorstep.store.schema.records import parcels, record_files, signals

BATCH = 200
_CHANGED = "erased"  # no row of a file has this digest


def erase(installation: Installation, found: Erasure) -> int:
    """Record an erasure and carry it out. Returns the number by which it can be lifted."""
    installation.raw.claim()
    hashes = set[str]().union(*found.hashes.values())
    with installation.db.write() as connection:
        lock_catalog(connection)
        erasure_id = add_erasure(connection, found.name, hashes, installation.now())
        drop_journals(connection, found.runs)
    delete_found(installation, found)
    clear_uploads(installation, older_than=timedelta())
    installation.db.compact()
    return erasure_id


def delete_found(installation: Installation, found: Erasure) -> None:
    """Delete the documents and listings that were found, and take the name out of the other rows."""
    erased = Erased(found.names)
    for digest in found.documents:  # first, as the rows are what leads to them
        _erase_document(installation, erased, digest)
    for gone in batches([row["id"] for row in found.listings], BATCH):
        with installation.db.write() as connection:
            delete_listings(connection, installation, gone)
    for mentions in batches(found.mentions, BATCH):
        with installation.db.write() as connection:
            _clean_listings(connection, installation, erased, mentions)
    for table, keys in found.rows.items():
        for batch in batches(keys, BATCH):
            with installation.db.write() as connection:
                lock_catalog(connection)
                lock_outbox(connection)
                for key in batch:
                    if clean := _CLEANERS.get(table):
                        clean(connection, erased, key)
                    erase_from_row(connection, erased.names, table, key)


def _erase_document(installation: Installation, erased: Erased, digest: str) -> None:
    with installation.db.read() as connection:
        is_filing = connection.scalar(select(documents.c.id).filter_by(hash=digest, role="filing").limit(1))
    if is_filing:
        with suppress(DocumentLost):
            erase_from_file(installation, erased.names, digest, installation.raw.get(digest))
    installation.raw.erase(digest)


def _clean_listings(
    connection: Connection, installation: Installation, erased: Erased, ids: Sequence[int]
) -> None:
    lock_catalog(connection)
    rows = {identity(stated_listing(row)): row for row in listing_rows(connection, ids)}
    changes = {key: Change(erased.cleaned(stated_listing(row)), restated=True) for key, row in rows.items()}
    sources = {row["source"]: row["source_id"] for row in rows.values()}
    quietly = Sighting(via="file", at=installation.now(), silent=True)
    save_changes(connection, installation, sources, rows, changes, quietly)
    assign_properties(
        connection, installation, [row["id"] for row in rows.values()]
    )  # a sketch holds a title


def _clean_parcel(connection: Connection, erased: Erased, key: Values) -> None:
    query = select(*(parcels.c[one.name] for one in fields(Parcel))).filter_by(**key)
    for row in connection.execute(query).mappings().all():
        lost = dict.fromkeys(erased.lost_fields(Parcel(**row)))
        connection.execute(parcels.update().filter_by(**key).values(digest=_CHANGED, **lost))


def _clean_signal(connection: Connection, erased: Erased, key: Values) -> None:
    parties = connection.scalar(select(signals.c.parties).filter_by(**key)) or ()
    others = [party for party in parties if not is_named(erased.names, party["name"])]
    connection.execute(signals.update().filter_by(**key).values(parties=others, digest=_CHANGED))


def _clean_report(connection: Connection, erased: Erased, key: Values) -> None:
    if report := connection.scalar(select(record_files.c.report).filter_by(**key)):
        cleaned = without_erased(report, erased.names)
        connection.execute(record_files.update().filter_by(**key).values(report=cleaned))


# Where more than the name tells of the person.
_CLEANERS = {parcels: _clean_parcel, signals: _clean_signal, record_files: _clean_report}
