"""A city's sites as they are stored: where each came from, and what trying it showed."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Literal

from sqlalchemy import ColumnElement, Connection, select

from doorstep.collect.city.addresses import Lead
from doorstep.collect.city.cities import KnownCity
from doorstep.collect.city.directories import USER
from doorstep.collect.crawl import site
from doorstep.model import Transaction
from doorstep.normalise import source_of
from doorstep.store.batches import insert_rows
from doorstep.store.schema.cities import city_sites, site_lists
from doorstep.store.schema.collect import feeds

Reason = site.Reason | Literal["elsewhere", "not_its_own"]

REASONS: dict[str, str] = {
    **{str(reason): words for reason, words in site.REASONS.items()},
    "elsewhere": "its homes are all in other places",
    "not_its_own": "this is a page on a portal or a social network",
}
TRY_AGAIN_AFTER = timedelta(days=7)
TRY_DEAD_AGAIN_AFTER = timedelta(hours=1)  # the fault may have been this machine's


@dataclass(frozen=True)
class HomeList:
    url: str
    transaction: Transaction | None  # None for both
    homes: int
    is_followed: bool = False
    trouble: str | None = None  # that its feed is in


@dataclass(frozen=True)
class Verdict:
    lists: list[HomeList] = field(default_factory=list)
    reason: Reason | None = None  # why there are none
    detail: str | None = None


@dataclass(frozen=True)
class Site:
    """A city's site as stored. Its name and detail come from outside, and need escaping."""

    id: int
    city_id: int
    host: str
    url: str
    name: str | None
    origins: list[str]
    dropped: bool
    tried_at: datetime | None
    reason: Reason | None
    detail: str | None
    lists: list[HomeList]

    @property
    def is_good(self) -> bool:
        return bool(self.lists) and not self.dropped

    @property
    def is_waiting(self) -> bool:
        return self.tried_at is None and not self.dropped

    @property
    def is_followed(self) -> bool:
        return any(one.is_followed for one in self.lists) and not self.dropped

    @property
    def homes_in_words(self) -> str:
        kinds = {"rent": "for rent", "sale": "for sale", None: "for rent or sale"}
        counts = {
            words: sum(one.homes for one in self.lists if one.transaction == kind)
            for kind, words in kinds.items()
        }
        return ", ".join(f"{count:,} {words}" for words, count in counts.items() if count) or "none just now"

    @property
    def why_not(self) -> str:
        if self.dropped or self.reason is None:
            return "dropped" if self.dropped else "not tried yet"
        return REASONS[self.reason] + (f" ({self.detail})" if self.detail else "")


def find_sites(connection: Connection, *conditions: ColumnElement[bool]) -> list[Site]:
    """The stored sites, those with the most homes first, and the rest by why they have none."""
    followed = feeds.c.every_seconds.is_not(None)
    listed = select(site_lists, followed.label("is_followed"), feeds.c.trouble).join(city_sites)
    listed = listed.outerjoin(feeds, feeds.c.url == site_lists.c.url).order_by(site_lists.c.url)
    lists = defaultdict(list)
    for row in connection.execute(listed.where(*conditions)):
        one = HomeList(row.url, row.transaction, row.homes, bool(row.is_followed), row.trouble)
        lists[row.site_id].append(one)
    rows = connection.execute(select(city_sites).where(*conditions)).mappings()
    return sorted(
        (Site(**row, lists=lists[row["id"]]) for row in rows),
        key=lambda it: (it.dropped, not it.lists, -sum(n.homes for n in it.lists), it.reason or "", it.host),
    )


def sites_of(connection: Connection, city: KnownCity) -> list[Site]:
    return find_sites(connection, city_sites.c.city_id == city.id)


def site_with_id(connection: Connection, site_id: int) -> Site | None:
    return next(iter(find_sites(connection, city_sites.c.id == site_id)), None)


def add_sites(connection: Connection, city: KnownCity, leads: Iterable[Lead], origin: str) -> list[int]:
    """Store a city's sites, one for each host, and return the ids of those that are to be tried.

    No directory brings back what the user dropped. The user does, and their address replaces a directory's.
    """
    known = {one.host: one for one in sites_of(connection, city)}
    fresh, untried = [], []
    for host, lead in {source_of(lead.url): lead for lead in leads}.items():
        if (before := known.get(host)) is None:
            values = {"host": host, "url": lead.url, "name": lead.name, "origins": [origin]}
            fresh.append(values | {"city_id": city.id, "dropped": False})
            continue
        changes: dict[str, object] = {
            "origins": sorted({*before.origins, origin}),
            "name": before.name or lead.name,
        }
        if origin == USER and not (before.is_good and before.url == lead.url):
            changes |= {"url": lead.url, "dropped": False, "tried_at": None, "reason": None, "detail": None}
            untried.append(before.id)
        connection.execute(city_sites.update().filter_by(id=before.id).values(changes))
    return untried + (insert_rows(connection, city_sites, fresh) if fresh else [])


def reopen_sites(connection: Connection, city: KnownCity, now: datetime, *, all_now: bool) -> list[int]:
    """Mark the sites that gave nothing some time ago as untried, and return the ids of all to be tried."""

    def is_due(one: Site) -> bool:
        wait = TRY_DEAD_AGAIN_AFTER if one.reason == "dead" else TRY_AGAIN_AFTER
        return one.tried_at is None or (not one.lists and (all_now or now - one.tried_at >= wait))

    due = [one.id for one in sites_of(connection, city) if is_due(one) and not one.dropped]
    reopened = city_sites.update().where(city_sites.c.id.in_(due))
    connection.execute(reopened.values(tried_at=None, reason=None, detail=None))
    return due


def keep_verdict(connection: Connection, tried: Site, verdict: Verdict, now: datetime) -> None:
    """Store what trying a site showed.

    A list that was found before stays, as its feed has its own health.
    """
    known = {one.url for one in tried.lists}
    values = {"tried_at": now, "reason": verdict.reason, "detail": verdict.detail}
    connection.execute(city_sites.update().filter_by(id=tried.id).values(values))
    for one in {one.url: one for one in verdict.lists if one.url not in known}.values():
        found = {"url": one.url, "transaction": one.transaction, "homes": one.homes}
        connection.execute(site_lists.insert().values(site_id=tried.id, **found))


def mark_dropped(connection: Connection, dropped: Site) -> list[str]:
    """Drop a site, and return the URLs of its lists that no other site has."""
    connection.execute(city_sites.update().filter_by(id=dropped.id).values(dropped=True))
    connection.execute(site_lists.delete().filter_by(site_id=dropped.id))
    urls = [one.url for one in dropped.lists]
    shared = set(connection.scalars(select(site_lists.c.url).where(site_lists.c.url.in_(urls))))
    return [url for url in urls if url not in shared]


def forget_lists(connection: Connection, urls: Collection[str]) -> None:
    """Forget lists whose feeds were removed, so that they stay out. A site with no other list is dropped."""
    removal = site_lists.delete().where(site_lists.c.url.in_(urls)).returning(site_lists.c.site_id)
    bereft = city_sites.c.id.in_(connection.scalars(removal).all())
    has_none = city_sites.c.id.not_in(select(site_lists.c.site_id))
    connection.execute(city_sites.update().where(bereft, has_none).values(dropped=True))
