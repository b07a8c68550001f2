"""The market benchmark's peer: for each week, a Python loop over the listings.

It reads the catalog once, handles only what the benchmark's data has, and stores nothing.
"""

from collections import defaultdict
from datetime import datetime, timedelta

from doorstep.installation import Installation
from doorstep.market.periods import DAY, microseconds

_LISTINGS = """SELECT l.id, p.id, p.place_key, p."transaction", p.bedrooms, p.property_type, p.area_m2
    FROM listings l JOIN properties p ON p.id = l.property_id"""
_EVENTS = "SELECT listing_id, at, kind, new_price / 100.0 FROM events ORDER BY id"


def weekly_loop(installation: Installation, first_monday: datetime, weeks: int) -> dict[tuple, tuple]:
    with installation.db.read() as connection:
        listings = [tuple(row) for row in connection.exec_driver_sql(_LISTINGS)]
        history = defaultdict(list)
        for listing, at, kind, price in connection.exec_driver_sql(_EVENTS):
            history[listing].append((at, kind, price))
    rows = {}
    for week in range(weeks):
        monday = first_monday + timedelta(weeks=week)
        start = microseconds(monday)
        for group, properties in _grouped(listings, history, start, start + 7 * DAY).items():
            rows[monday.date(), *group] = _figures(properties)
    return rows


def _grouped(listings: list[tuple], history: dict[int, list], start: int, stop: int) -> dict[tuple, list]:
    since, lowest, cut, gone, facts = {}, {}, set(), {}, {}
    for listing in listings:
        events, property, last = history[listing[0]], listing[1], None
        for event in events:
            if event[0] >= stop:
                break
            last = event
        if last is None:
            continue
        since[property] = min(since.get(property, stop), events[0][0])
        if last[1] != "removed":
            facts[property], lowest[property] = listing, min(lowest.get(property, last[2]), last[2])
            if last[2] < events[0][2]:
                cut.add(property)
        elif last[0] >= start:
            facts[property], gone[property] = listing, max(gone.get(property, 0), last[0])
    groups = defaultdict(list)
    for property, (_, _, place, transaction, bedrooms, kind, area) in facts.items():
        days = ((stop if property in lowest else gone[property]) - since[property]) / DAY
        state = (lowest.get(property), area, since[property] >= start, days, property in cut)
        while place:
            groups[place, transaction, None, None].append(state)
            groups[place, transaction, bedrooms, None].append(state)
            groups[place, transaction, None, kind].append(state)
            place = place.rpartition("/")[0]
    return groups


def _figures(properties: list[tuple]) -> tuple:
    live = [property for property in properties if property[0]]
    prices, rates = (
        sorted(property[0] for property in live),
        sorted(property[0] / property[1] for property in live),
    )
    days, rank = (
        sorted(property[3] for property in properties),
        max(1, int((len(live) + 1 - 1.96 * len(live) ** 0.5) // 2)),
    )
    return (
        *(len(live), sum(property[2] for property in properties), len(properties) - len(live)),
        *(_percentile(prices, share) for share in (0.25, 0.5, 0.75, 0.9)),
        _percentile(rates, 0.5),
        sum(days) / len(days),
        sum(property[4] for property in live) / len(live) if live else None,
        _percentile(days, 0.5),
        *((prices[rank - 1], prices[-rank]) if len(live) >= 5 else (None, None)),
        *((rates[rank - 1], rates[-rank]) if len(live) >= 5 else (None, None)),
        len(live) / (gone / 7 * 365.25 / 12) if (gone := len(properties) - len(live)) >= 5 else None,
    )


def _percentile(ordered: list[float], share: float) -> float | None:
    if len(ordered) < 5:
        return None
    whole, part = divmod((len(ordered) - 1) * share, 1)
    return ordered[int(whole)] + (ordered[int(whole) + 1] - ordered[int(whole)]) * part
