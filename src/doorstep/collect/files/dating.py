"""When a file's rows were true: the dumps that one file holds, and the series that several files make."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import pairwise
from pathlib import Path

from sqlalchemy import Connection

from doorstep.collect.files.options import Placing
from doorstep.collect.files.staged_rows import Share, Staging
from doorstep.extract.tables.scrape_dates import dates_in_names
from doorstep.history.dumps.series import after_the_others, dumps_of, same_file
from doorstep.history.dumps.sightings import lacking, on_market_at
from doorstep.history.dumps.turnover import doubt_about
from doorstep.model import DoorstepError, Remedy, UsageError

Scrapes = list[tuple[Share, Placing]]  # of one source in one file, the oldest first

_FRESH = timedelta(days=2)  # from its day's midnight: a scrape of today or yesterday is news
_LONGEST_PAUSE = timedelta(days=2)  # within one scrape
_MET_TWICE = 0.1  # the share of a day's adverts that the same scrape may have met already


def as_series(
    paths: Sequence[Path], placing: Placing, order: str | None = None
) -> list[tuple[Path, Placing]]:
    """Date each file by its name. Tables whose names differ in a date are one source's, the oldest first."""
    dated = None
    if len(paths) > 1 and not placing.as_of:
        dated = dates_in_names([path.stem for path in paths], order)
        if not dated and (folders := dates_in_names([path.parent.name for path in paths], order)):
            dated = [(day, path.stem) for (day, _), path in zip(folders, paths, strict=True)]
    named = [(day, placing.source or rest) for day, rest in dated or ()]
    if placing.complete and len(paths) > 1 and len(set(named)) < len(paths):
        raise UsageError(
            "Only one file can hold the whole of a source, or files that each have another date in their "
            "name, such as homes-2026-03.csv.",
            Remedy(
                "Import them one at a time.",
                in_terminal="Import them one at a time, or drop --complete.",
                on_page="Import them one at a time, or untick “It holds everything”.",
            ),
        )
    if len(set(named)) == len({name for _, name in named}) and not (named and placing.complete):
        return [(path, placing) for path in paths]
    return [
        (path, replace(placing, named_day=day, series=name or path.resolve().parent.name))
        for (day, name), path in sorted(zip(named, paths, strict=True))
    ]


def scrapes_of(
    connection: Connection, staging: Staging, source: str, digest: str, placing: Placing, now: datetime
) -> Scrapes:
    """A source's rows by the day of their scrape, each with the moment of the dump that they make."""
    days = staging.days(source)
    if not days:
        return [(Share(source), replace(placing, as_of=placing.as_of or placing.named_day))]
    shares = [Share(source, days[0], days[0])]
    for before, day in pairwise(days):
        share = Share(source, day, day)
        # Half of a scrape that ran past midnight is not complete, and is as much news as the other half.
        matters = placing.complete or now - before < _FRESH
        if matters and day - before <= _LONGEST_PAUSE and _goes_on(staging, shares[-1], share):
            shares[-1] = shares[-1]._replace(until=day)
        else:
            shares.append(share)
    scrapes = [(share, replace(placing, as_of=share.until)) for share in shares]
    series = dumps_of(connection, source)
    if again := [one.at for one in same_file(connection, source, digest, None) if one.at >= days[-1]]:
        scrapes[-1] = shares[-1], replace(placing, as_of=again[-1])
    elif now - days[-1] < _FRESH and any(one.finished for one in series):
        moment = max(days[-1], after_the_others(series, now))
        scrapes[-1] = shares[-1], replace(placing, as_of=moment, is_news=True)
    return scrapes


def _goes_on(staging: Staging, earlier: Share, later: Share) -> bool:
    """Whether the later day's rows are more of the same scrape: they are of other adverts."""
    known, keys = dict(staging.keys(earlier)), dict(staging.keys(later))
    return len(keys.keys() & known.keys()) <= _MET_TWICE * len(keys)


def refuse_a_purge(
    connection: Connection, staging: Staging, scrapes: Scrapes, digest: str, now: datetime
) -> None:
    """Raises if a scrape that is said to be complete lacks more than can have left the market."""
    source, first = scrapes[0][0].source, scrapes[0][1].as_of
    earlier = same_file(connection, source, digest, first)
    at = earlier[-1].at if earlier else first
    live = on_market_at(connection, source, at)
    before = max((one.at for one in dumps_of(connection, source) if one.at < (at or now)), default=at or now)
    for share, placing in scrapes:
        present, rejected = Counter(dict(staging.keys(share))), [key for key, _ in staging.rejects(share)]
        total, moment = live.total(), placing.as_of or at or now
        leaving = lacking(live, present.items(), rejected).total()
        if doubt := doubt_about(total, leaving, present.total() + len(rejected), moment - before):
            what = f"the scrape of {share.until:%Y-%m-%d}" if len(scrapes) > 1 else "the file"
            raise DoorstepError(
                f"Taken as complete, this would remove {leaving:,} of the {total:,} listings that {source} "
                f"has on the market, so nothing was imported: {doubt}.",
                Remedy(
                    f"If {what} really is complete, force the import.",
                    in_terminal=f"If {what} really is complete, add --force.",
                    on_page=f"If {what} really is complete, tick “Trust it”.",
                ),
            )
        live, before = present, moment
