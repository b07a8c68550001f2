"""Run today's extractor over the pages in the raw store. It makes no request."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain

from sqlalchemy import Connection, select

from doorstep.collect.collector import Fetched, read_landed, source_of_landed
from doorstep.collect.crawl.check_results import judge
from doorstep.collect.documents import DocumentRow
from doorstep.collect.left_out import remove_left_out
from doorstep.collect.rejects import close_rejects, reject_key
from doorstep.collect.runs import Run, SourceRow, save_progress, start_run, undoable
from doorstep.collect.templates import template_of
from doorstep.extract.page.template.learned import Template
from doorstep.extract.page.template.own_page import Known
from doorstep.history.corrections import Evidence, Reread, correct_listings
from doorstep.history.intake import identity
from doorstep.history.listings import Identity, find_listings, stated_listing
from doorstep.history.twin_rows import with_stored_ids
from doorstep.installation import Installation
from doorstep.model import Hints, Listing, Page, UsageError
from doorstep.model.remedies import SEE_SOURCES
from doorstep.profiles import Profiles, load_profiles
from doorstep.store.batches import batches
from doorstep.store.raw import DocumentLost
from doorstep.store.rows import ListingRow, fetch
from doorstep.store.schema.collect import documents, feeds, rejects, runs, sources
from doorstep.store.schema.history import listings

BATCH = 200  # listings to a transaction

_ANSWERED = documents.c.status.between(200, 299)
_NEWEST_FIRST = (documents.c.landed_at.desc(), documents.c.id.desc())


class _SearchPage(DocumentRow):
    feed_id: int | None


@dataclass(frozen=True)
class _Reparser:
    installation: Installation
    profiles: Profiles
    run: Run
    report: Callable[[int, int | None], None]
    latest_only: bool
    corrected: frozenset[str]
    templates: dict[str, Template] = field(default_factory=dict)  # what old pages teach is not stored
    left_out: dict[Identity, Listing] = field(default_factory=dict)

    def read(self, document: DocumentRow, hints: Hints, known: Known | None = None) -> Page | None:
        """Read a stored document with today's reader. None if its bytes are missing or damaged."""
        self.run.counts["pages"] += 1
        self.report(self.run.counts["pages"], None)
        try:
            content = self.installation.raw.get(document["hash"])
        except DocumentLost:
            self.run.counts["bad_pages"] += 1
            return None
        source = source_of_landed(dict(document), self.profiles)
        if source not in self.templates:
            with self.installation.db.read() as connection:
                self.templates[source] = template_of(connection, source)
        reading = read_landed(content, dict(document), hints, self.profiles, self.templates[source], known)
        self.templates[source] = replace(self.templates[source], learned=reading.learned)
        self.left_out.update((identity(listing), listing) for listing in reading.page.left_out)
        return reading.page


def reparse(
    installation: Installation,
    source: str | None = None,
    report: Callable[[int, int | None], None] = lambda done, total: None,
    *,
    latest_only: bool = False,
    corrected: frozenset[str] = frozenset(),
) -> Run:
    """Read the stored pages of one source or of all again, and correct their listings without an alert.

    It is safe to repeat, to interrupt, and to run beside a crawl. The caller then settles the matching.
    `latest_only` reads just what the next crawl will compare with: each URL's last page, of live adverts.
    `corrected` names the fields for which a user has just made or undone a correction.
    """
    profiles = load_profiles(installation.folder / "profiles")
    with installation.db.write() as connection:
        chosen = _chosen_sources(connection, source)
        run = start_run(
            connection, "reparse", installation.now(), source_id=chosen[0]["id"] if source else None
        )
    with undoable(installation, run):
        for one in chosen:
            _reparse_source(_Reparser(installation, profiles, run, report, latest_only, corrected), one)
    return run


def _chosen_sources(connection: Connection, name: str | None) -> list[SourceRow]:
    query = select(sources).order_by(sources.c.id)
    chosen = fetch(connection, SourceRow, query.filter_by(name=name) if name else query)
    if name and not chosen:
        raise UsageError(f"There is no source '{name}'.", SEE_SOURCES)
    return chosen


def _reparse_source(reparser: _Reparser, source: SourceRow) -> None:
    installation, run = reparser.installation, reparser.run
    found, feed_ids, mended = _read_cards(reparser, source)
    pages = _own_pages(installation, source["id"], found)
    for keys in batches(dict.fromkeys([*found, *pages]), BATCH):
        batch = {key: found.pop(key, Evidence()) for key in keys}
        for row, own in _with_documents(installation, {key: pages[key] for key in keys if key in pages}):
            evidence = batch[row["source"], row["external_id"]]
            if reparser.latest_only:
                evidence.whole, own = False, [] if row["status"] == "removed" else own[:1]
            _read_pages(reparser, row, own, evidence)
        with installation.db.write() as connection:
            run.counts += correct_listings(connection, installation, batch, feed_ids, run.id)
            save_progress(connection, run)
    with installation.db.write() as connection:
        left_out = [listing for key, listing in reparser.left_out.items() if key not in feed_ids]
        remove_left_out(connection, installation, left_out, run)
        close_rejects(connection, mended, installation.now())
        connection.execute(sources.update().filter_by(id=source["id"]).values(needs_reread=None))


def _read_cards(
    reparser: _Reparser, source: SourceRow
) -> tuple[dict[Identity, Evidence], dict[Identity, int | None], list[str]]:
    """Read a source's stored search pages again.

    Returns each listing's cards, the feed that showed the latest, and the rejects that are now read well.
    """
    query = select(documents, runs.c.feed_id).outerjoin_from(documents, runs)
    query = query.where(documents.c.source_id == source["id"], documents.c.role == "search", _ANSWERED)
    still_open = select(*rejects.c["document_id", "key"]).filter_by(source_id=source["id"], closed_at=None)
    rejected = defaultdict(set)
    with reparser.installation.db.read() as connection:
        searches = fetch(connection, _SearchPage, query.order_by(*_NEWEST_FIRST))
        for document_id, key in connection.execute(still_open):
            rejected[document_id].add(key)
    found: dict[Identity, Evidence] = {}
    feed_ids: dict[Identity, int | None] = {}
    mended: list[str] = []
    latest = {document["url"]: document for document in reversed(searches)}
    cut_short = set()
    for document in searches:
        is_latest = document is latest[document["url"]]
        if reparser.latest_only and not is_latest:
            continue
        page = reparser.read(document, Hints(country=source["country"]))
        if page is None or page.kind != "search":
            continue
        if is_latest and page.next_url and page.next_url not in latest:
            cut_short.add(document["feed_id"])
        with reparser.installation.db.read() as connection:
            page = with_stored_ids(connection, page)
        for card in page.listings:
            evidence = found.setdefault(identity(card), Evidence(corrected=reparser.corrected))
            evidence.add("card", Reread(card, document["landed_at"]))
            feed_ids.setdefault(identity(card), document["feed_id"])
        mended += rejected[document["id"]] - {reject_key(source["id"], reject) for reject in page.rejects}
    with reparser.installation.db.write() as connection:
        # A next page that no run reached holds old adverts, whatever the last sweep took for the end.
        for feed_id, pages in Counter(document["feed_id"] for document in latest.values()).items():
            if feed_id in cut_short:
                whole = feeds.update().filter_by(id=feed_id, known_pages=None)
                connection.execute(whole.where(feeds.c.primed_at.is_not(None)).values(known_pages=pages))
    return found, feed_ids, mended


def _own_pages(
    installation: Installation, source_id: int, carded: dict[Identity, Evidence]
) -> dict[Identity, list[int]]:
    """Document ids by listing: the source's own listings, and a sister site's that its cards led to."""
    names = {name for name, _ in carded}
    query = select(sources.c.id, sources.c.name, listings.c.external_id, documents.c.id)
    query = query.select_from(documents.join(listings).join(sources, sources.c.id == listings.c.source_id))
    query = query.where((sources.c.id == source_id) | sources.c.name.in_(names), _ANSWERED)
    pages = defaultdict(list)
    with installation.db.read() as connection:
        for owner_id, name, external_id, document_id in connection.execute(query):
            if owner_id == source_id or (name, external_id) in carded:
                pages[name, external_id].append(document_id)
    return pages


def _with_documents(
    installation: Installation, pages: dict[Identity, list[int]]
) -> Iterator[tuple[ListingRow, list[DocumentRow]]]:
    own = defaultdict(list)
    with installation.db.read() as connection:
        source_ids = {row.name: row.id for row in connection.execute(select(sources))}
        rows = find_listings(connection, source_ids, pages)
        for ids in batches(chain.from_iterable(pages.values())):
            for document in fetch(connection, DocumentRow, select(documents).where(documents.c.id.in_(ids))):
                own[document["listing_id"]].append(document)
    for row in rows.values():
        yield row, sorted(own[row["id"]], key=lambda one: (one["landed_at"], one["id"]), reverse=True)


def _read_pages(reparser: _Reparser, row: ListingRow, own: Sequence[DocumentRow], evidence: Evidence) -> None:
    # The stored values may be the misread ones, so today's reading of the card comes first.
    card = evidence.card.listing if evidence.card else Listing()
    hints = Hints(
        country=card.country or row["country"],
        currency=card.currency or row["currency"],
        transaction=card.transaction or row["transaction"],
    )
    known = Known(card if evidence.card else stated_listing(row), is_fresh=evidence.card is not None)
    for document in own:
        page = reparser.read(document, hints, known)
        if page is None:
            evidence.whole = False
            continue
        fetched = Fetched(
            document["final_url"] or document["url"], document["status"] or 200, page, dict(document)
        )
        if live := judge(row, fetched, reparser.profiles).live:
            evidence.add("page", Reread(live, document["landed_at"]))
