"""What an erasure would take away. Nothing is changed here."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from urllib.parse import unquote, urlsplit

import zstandard
from sqlalchemy import ColumnElement, Connection, Table, select

from doorstep.collect.erased import holds_name, texts_in
from doorstep.collect.files.saved_pages import listing_at
from doorstep.erase.tables import SET_UP, naming_rows
from doorstep.history.dumps.lookalikes import key_of
from doorstep.history.listings import LISTING_ROWS, listing_rows, stated_listing
from doorstep.installation import Installation
from doorstep.model import Listing, UsageError
from doorstep.model.errors import NotFound
from doorstep.model.names import Name, hash_name, is_named
from doorstep.profiles import load_profiles
from doorstep.records.collect.erased import file_holds_name
from doorstep.store.batches import Values, batches
from doorstep.store.copy import Report
from doorstep.store.erasures import Erased, listing_hashes, load_erased
from doorstep.store.raw import PARTIAL, DocumentLost
from doorstep.store.rows import ListingRow, fetch
from doorstep.store.schema.collect import documents, sources
from doorstep.store.schema.dumps import dumps, sightings
from doorstep.store.schema.history import listing_aliases, listings
from doorstep.store.schema.journal import journal_entries, journals
from doorstep.store.schema.records import parcels, signals

_TELLING_ID = 7  # characters; a shorter one could be any price or postcode
_BEFORE_IT_WAS_STORED = timedelta(days=1)  # a page lands before its adverts are stored


@dataclass
class Erasure:
    name: Name | None = None
    listings: list[ListingRow] = field(default_factory=list)  # to be deleted
    hashes: dict[int, set[str]] = field(default_factory=dict)  # that keep each of those out
    mentions: list[int] = field(default_factory=list)  # other listings, which lose only the name
    rows: dict[Table, list[Values]] = field(default_factory=lambda: defaultdict(list))  # that hold the name
    left: Counter[str] = field(default_factory=Counter)  # by table: users' own set-up that holds it
    spellings: Counter[str] = field(default_factory=Counter)  # of advertisers, owners and parties
    documents: dict[str, str] = field(default_factory=dict)  # by hash: a URL or a file's name
    runs: set[int] = field(default_factory=set)  # whose journals go, as an undo would bring it back

    @property
    def names(self) -> list[Name]:
        return [self.name] if self.name else []

    @property
    def counts(self) -> Counter[str]:
        return Counter({table.name: len(keys) for table, keys in self.rows.items()})


def find_person(installation: Installation, text: str, report: Report = lambda done, total: None) -> Erasure:
    """An advertiser or an owner: whoever is both is erased as both. It reads every row and document."""
    found = Erasure(hash_name(text))
    erased = Erased(found.names)
    with installation.db.read() as connection:
        for batch in batches(connection.scalars(select(listings.c.id)).all()):
            for row in listing_rows(connection, batch):
                if erased.bars(stated := stated_listing(row)):
                    found.listings.append(row)
                    found.spellings.update(filter(None, [row["agent"]]))
                elif erased.cleaned(stated) != stated:
                    found.mentions.append(row["id"])
        for table, key in naming_rows(connection, found.names):
            if table.name in SET_UP:
                found.left[table.name] += 1
            else:
                found.rows[table].append(key)
                found.spellings.update(
                    one for one in _people(connection, table, key) if is_named(found.names, one)
                )
    return _with_documents(installation, found, report)


def find_listing(
    installation: Installation, wanted: str, report: Report = lambda done, total: None
) -> Erasure:
    """By its URL, by SOURCE:ID, or by the number that the API and `duplicates` show."""
    source, _, external_id = (wanted := wanted.strip()).rpartition(":")
    which: ColumnElement[bool] = (listings.c.url == wanted) | (
        (sources.c.name == source) & (listings.c.external_id == external_id)
    )
    if wanted.isascii() and wanted.isdigit() and len(wanted) < 16:
        which = listings.c.id == int(wanted)
    with installation.db.read() as connection:
        rows = fetch(connection, ListingRow, LISTING_ROWS.where(which))
        if not rows and wanted.startswith(("http://", "https://")):
            row = listing_at(connection, wanted, load_profiles(installation.folder / "profiles"))
            rows = [row] if row else []
    if not rows:
        raise NotFound(f"There is no advert '{wanted}'. Give its URL, or SOURCE:ID as an export shows them.")
    if len(rows) > 1 and not all(row["has_page"] for row in rows):
        raise UsageError(f"That page lists {len(rows)} adverts. Give SOURCE:ID as an export shows them.")
    return _with_documents(installation, Erasure(listings=rows), report)


def find_barred(installation: Installation, listing_ids: Sequence[int]) -> Erasure:
    """Those of these listings that an erasure bars, with the documents that show them."""
    with installation.db.read() as connection:
        erased = load_erased(connection)
        rows = [row for row in listing_rows(connection, listing_ids) if erased.bars(stated_listing(row))]
    if not rows:
        return Erasure()
    since = min(row["first_seen_at"] for row in rows) - _BEFORE_IT_WAS_STORED
    return _with_documents(installation, Erasure(listings=rows), lambda done, total: None, since)


def _people(connection: Connection, table: Table, key: Values) -> list[str]:
    if table is parcels:
        return list(connection.execute(select(*parcels.c["owner", "previous_owner"]).filter_by(**key)).one())
    if table is signals:
        return [
            party["name"] for party in connection.scalar(select(signals.c.parties).filter_by(**key)) or ()
        ]
    return []


def _with_documents(
    installation: Installation, found: Erasure, report: Report, since: datetime | None = None
) -> Erasure:
    """Add the documents, journals and hashes. Documents that landed before `since` are not searched."""
    with installation.db.read() as connection:
        stored = {row.hash: row for row in connection.execute(select(*documents.c["hash", "role", "url"]))}
        sources_of = {digest for row in found.listings for digest in _read_from(connection, row)}
        recent = select(documents.c.hash).where(documents.c.landed_at >= since) if since else None
        spared = set() if recent is None else stored.keys() - connection.scalars(recent) - sources_of
        found.runs = set(_journals(connection, found))
        for row in found.listings:
            aliases = connection.execute(select(listing_aliases).filter_by(listing_id=row["id"]))
            others = (Listing(source=one.source, external_id=one.alias) for one in aliases)
            found.hashes[row["id"]] = listing_hashes(stated_listing(row)).union(*map(listing_hashes, others))
    shows_a_listing = _listing_test(found.listings)
    digests = sorted(
        {file.name.stem for file in installation.raw.files() if file.name.suffix != PARTIAL} - spared
    )
    for done, digest in enumerate(digests):
        report(done, len(digests))
        role, url = stored[digest][1:] if digest in stored else ("search", "a page that awaits pruning")
        with suppress(DocumentLost):
            content = installation.raw.get(digest)
            if (
                digest in sources_of
                or shows_a_listing(content, role)
                or file_holds_name(found.names, content)
            ):
                found.documents[digest] = url
    return found


def _journals(connection: Connection, found: Erasure) -> Iterator[int]:
    """Matching ties a run's listings to any others, so a change to one ends every journal."""
    if found.listings or found.mentions:
        yield from connection.scalars(select(journals.c.run_id))
    else:
        for entry in connection.execute(select(journal_entries).execution_options(yield_per=10)):
            if holds_name(found.names, zstandard.decompress(entry.changes)):
                yield entry.run_id


def _read_from(connection: Connection, row: ListingRow) -> Iterator[str]:
    yield from connection.scalars(select(documents.c.hash).filter_by(listing_id=row["id"]))
    keys = (row["external_id"], key_of(row["external_id"]))
    seen = select(sightings.c.dump_id).where(
        sightings.c.source_id == row["source_id"], sightings.c.key.in_(keys)
    )
    yield from connection.scalars(select(dumps.c.hash).where(dumps.c.id.in_(seen)))


def _listing_test(rows: Sequence[ListingRow]) -> Callable[[bytes, str], bool]:
    """Nothing records which lists and messages showed an advert, so its link, id or words are looked for."""
    words = {row["id"]: row["address"] or row["title"] for row in rows}
    links = {row["id"]: _link(row["url"]) for row in rows if row["url"] and row["has_page"]}
    on_pages = set(filter(None, (words | links).values()))
    on_pages |= {row["external_id"] for row in rows if len(row["external_id"]) >= _TELLING_ID}
    in_mail = on_pages | set(filter(None, words.values()))  # whose links may lead through a click counter

    def shows(content: bytes, role: str) -> bool:
        wanted = () if role == "filing" else in_mail if role == "mail" else on_pages
        texts = (text.replace("\\/", "/") for text in texts_in(content))
        return bool(wanted) and any(one in text for text in texts for one in wanted)

    return shows


def _link(url: str) -> str:
    """As a relative link gives it."""
    parts = urlsplit(unquote(url))
    return f"{parts.path}?{parts.query}" if parts.query else parts.path.rstrip("/")
