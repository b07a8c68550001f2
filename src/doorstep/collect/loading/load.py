"""One import, from a file's bytes to a finished run."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import PurePath

from sqlalchemy import Connection

from doorstep.catalog.dumps.absence import lacking, on_market_at
from doorstep.catalog.dumps.finishing import finish_dump, one_batch
from doorstep.catalog.dumps.series import open_dump, same_file
from doorstep.catalog.sources import source_ids
from doorstep.collect.loading.landing import Landing, Report, landing_of
from doorstep.collect.loading.options import File, Placing, Reading
from doorstep.collect.loading.staging import Record, Staging, open_staging
from doorstep.model import DoorstepError, Reject, UsageError
from doorstep.store.home import Home

_TIME_ZONES_AHEAD = timedelta(hours=14)


@dataclass(frozen=True)
class Loaded:
    """`rows` is `read` plus `rejects`; `read` is `new`, `updated`, `unchanged`, `repeated` and `left_out`."""

    sources: list[str]
    counts: Counter[str]
    first_rejects: list[Reject] = field(default_factory=list)
    already: bool = False  # it had been imported before, so nothing was done
    unsaid: Counter[str] = field(default_factory=Counter)  # prices with no `transaction`, or no `currency`


def load_records(
    home: Home,
    file: File,
    records: Iterable[Record],
    placing: Placing,
    report: Report = lambda done, total: None,
) -> Loaded:
    if placing.as_of and placing.as_of > home.now() + _TIME_ZONES_AHEAD:
        raise UsageError(f"--as-of {placing.as_of:%Y-%m-%d} is in the future.")
    with open_staging() as staging:
        left_out: Counter[str] = Counter()
        unsaid: Counter[str] = Counter()
        staging.add(_placed(_noting_gaps(records, unsaid), file.name, placing, left_out, report))
        if not staging.rows and not (placing.complete and placing.source):
            raise DoorstepError(f"{file.name} holds no listings to import.")
        names = sorted(staging.rows) or [str(placing.source)]
        digest = file.digest()
        with home.db.read() as connection:
            wanted = [name for name in names if not _is_loaded(connection, name, digest, file, placing)]
            for name in wanted if placing.complete and not placing.force else ():
                _refuse_a_purge(connection, name, digest, staging, placing)
        if not wanted:
            home.raw.put(file.read())  # which mends a copy that was damaged or pruned
            return Loaded(names, Counter(rows=staging.rows.total() + left_out.total()), already=True)
        skipped = sum(staging.rows[name] for name in names if name not in wanted)
        with landing_of(home, file, wanted, placing.as_of, report) as landing:
            landing.run.counts.update(left_out, unchanged=skipped, read=skipped + left_out.total())
            landing.run.counts["rows"] = staging.rows.total() + left_out.total()
            for name in wanted:
                _land(landing, staging, name, digest, file.reading, placing)
        return Loaded(names, +landing.run.counts, landing.first_rejects, unsaid=+unsaid)


def _noting_gaps(records: Iterable[Record], unsaid: Counter[str]) -> Iterator[Record]:
    for record in records:
        if record.listing.price and not record.reject:
            unsaid["transaction"] += record.listing.transaction is None
            unsaid["currency"] += record.listing.currency is None
        yield record


def _placed(
    records: Iterable[Record], file_name: str, placing: Placing, left_out: Counter[str], report: Report
) -> Iterator[Record]:
    """Give each row its source. A series of dumps has its own dates, so there an export's are set aside."""
    in_series = placing.as_of is not None or placing.complete
    for n, record in enumerate(records, 1):
        listing = record.listing
        if in_series and not (placing.source or listing.source):
            raise UsageError(
                f"--as-of and --complete need to know whose series this is, and row {listing.row} "
                "names no source. Add --source NAME."
            )
        listing.source = placing.source or listing.source or PurePath(file_name).stem
        if not (in_series and record.past):
            yield record
        elif record.past.status == "active":
            yield record._replace(past=None)
        else:
            left_out["left_out"] += 1
        if n % 1000 == 0:
            report(n, None)


def _is_loaded(connection: Connection, source: str, digest: str, file: File, placing: Placing) -> bool:
    last = next(reversed(same_file(connection, source, digest, placing.as_of)), None)
    if last is None or last.reading != file.reading.to_json():
        return False
    return last.finished and (last.complete or not placing.complete)


def _refuse_a_purge(
    connection: Connection, source: str, digest: str, staging: Staging, placing: Placing
) -> None:
    earlier = same_file(connection, source, digest, placing.as_of)
    live = on_market_at(connection, source, earlier[-1].at if earlier else placing.as_of)
    total = live.total()
    leaving = lacking(live, staging.keys(source), (key for key, _ in staging.rejects(source))).total()
    if leaving * 2 > total:
        raise DoorstepError(
            f"--complete would remove {leaving:,} of the {total:,} listings that {source} has on the market, "
            "so nothing was imported. If the file really is complete, add --force."
        )


def _land(
    landing: Landing, staging: Staging, source: str, digest: str, reading: Reading, placing: Placing
) -> None:
    home, options = landing.home, reading.to_json()
    with one_batch(home) as connection:
        earlier = {dump.id for dump in same_file(connection, source, digest, placing.as_of)}
        source_id = source_ids(connection, [source], "file", home.now())[source]
        dump = open_dump(connection, source_id, source, digest, options, placing.as_of, home.now())
    landing.land_rejects(dump, staging, again=dump.id in earlier)
    landing.land_listings(dump, staging, again=dump.id in earlier)
    landing.run.counts += finish_dump(home, dump, landing.run.id, complete=placing.complete)
