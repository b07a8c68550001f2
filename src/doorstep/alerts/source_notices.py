"""Who hears that a source is in trouble, and what they are told."""

from datetime import datetime
from functools import cache

from sqlalchemy import ColumnElement, Connection, select

from doorstep.alerts.coverage import Need, healthy_feeds, is_met_by, may_serve, need_of
from doorstep.alerts.notices import Notice, clear_trouble, tell_of_trouble
from doorstep.alerts.outbox import TERMINAL
from doorstep.alerts.searches import Search, load_searches
from doorstep.alerts.site_digest import update_digest
from doorstep.collect.feeds import IS_SITE, find_feeds
from doorstep.collect.troubles import Trouble
from doorstep.installation import Installation
from doorstep.store.database import lock_outbox
from doorstep.store.schema.accounts import users
from doorstep.store.schema.alerts import destinations, searches
from doorstep.store.schema.collect import feeds, sources
from doorstep.store.users import is_paused

_ADMINS = select(users.c.id).filter_by(role="admin")
_REACHABLE = select(destinations.c.id).where(
    destinations.c.status == "active", destinations.c.channel != TERMINAL
)


def report_source(
    connection: Connection,
    installation: Installation,
    source_id: int,
    trouble: Trouble | None,
    *,
    lost_feed_id: int | None = None,
) -> None:
    """Record how a source stands after a run, and tell those who have yet to hear.

    `lost_feed_id` is a feed that worked until this run.
    """
    source = connection.execute(select(sources).filter_by(id=source_id)).one()
    if trouble is None and source.trouble is None:
        return
    lock_outbox(connection)
    now, topic = installation.now(), _topic(source_id)
    connection.execute(sources.update().filter_by(id=source_id).values(trouble=trouble and trouble.state))
    is_site = bool(find_feeds(connection, feeds.c.source_id == source_id, IS_SITE))
    if is_site and source.trouble != (trouble and trouble.state):
        update_digest(connection, _operators(connection, IS_SITE) if trouble else {}, now)
    if trouble is None:
        clear_trouble(connection, topic, f"{source.name} has recovered.\nIt is being read again.", now)
        return
    title = f"{source.name} is {trouble.state}"
    text = "\n".join(filter(None, [title, trouble.likely, *trouble.advice("message"), trouble.detail]))
    notices = _to_the_cut_off(connection, installation, lost_feed_id, title) if lost_feed_id else {}
    operators = _operators(connection, feeds.c.source_id == source_id, has_feeds=source.kind == "portal")
    notices |= {n: Notice(text, search_id) for n, search_id in operators.items() if not is_site}
    tell_of_trouble(connection, topic, notices, now)


def forget_source_trouble(connection: Connection, source_id: int, now: datetime) -> None:
    """Clear, with no notice, the trouble of a source that is no longer read."""
    clear_trouble(connection, _topic(source_id), None, now)
    connection.execute(sources.update().filter_by(id=source_id).values(trouble=None))
    update_digest(connection, {}, now)


def _topic(source_id: int) -> str:
    return f"source {source_id}"


def _operators(
    connection: Connection, which: ColumnElement[bool], *, has_feeds: bool = True
) -> dict[int, int | None]:
    """The destinations to tell of a source's trouble, each with the search that it is told for, if any.

    They are those of admins who watch a troubled feed; and those that take notices, or else the admins' own.
    """
    reachable = set(connection.scalars(_REACHABLE))
    asked = list(connection.scalars(_REACHABLE.where(destinations.c.notices)))
    ailing = select(feeds.c.id).where(which, feeds.c.trouble.is_not(None))
    troubled = set(connection.scalars(ailing))
    audience: dict[int, int | None] = {
        n: search.id
        for search in _running(connection, searches.c.owner_id.in_(_ADMINS))
        if (not asked if search.feed_ids is None else troubled.intersection(search.feed_ids))
        for n in reachable.intersection(search.destination_ids)
    }
    if not (audience or asked or has_feeds):  # a county's records serve lists, with or without a search
        asked = list(connection.scalars(_REACHABLE.where(destinations.c.owner_id.in_(_ADMINS))))
    return audience | dict.fromkeys(asked)


def _to_the_cut_off(
    connection: Connection, installation: Installation, feed_id: int, title: str
) -> dict[int, Notice]:
    """The notices for searches that this feed served and no working one does. They omit the cause."""
    healthy, reachable = healthy_feeds(connection, installation.now()), set(connection.scalars(_REACHABLE))

    @cache
    def is_cut_off(need: Need) -> bool:
        return may_serve(connection, need, feed_id) and not is_met_by(connection, need, healthy)

    return {
        n: Notice(
            f"{title}\nYour search '{search.name}' has no other feed, so it may miss new homes for now.\n"
            "Doorstep keeps trying, and tells you when it works again.",
            search.id,
        )
        for search in _running(connection, ~is_paused(installation.settings, searches.c.owner_id))
        if is_cut_off(need_of(search))
        for n in reachable.intersection(search.destination_ids)
    }


def _running(connection: Connection, whose: ColumnElement[bool]) -> list[Search]:
    """Load the searches that are not paused.

    Those with no quiet hours come last, and so speak for a destination that several share.
    """
    found = load_searches(connection, searches.c.paused_at.is_(None) & whose)
    return sorted(found, key=lambda search: search.timing.quiet_from is None)
