"""The market's rules, written as plainly as possible: every home is replayed for every period."""

from collections import defaultdict
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from statistics import mean, median
from types import SimpleNamespace

import numpy as np

from doorstep.store.schema.collect import runs
from doorstep.store.schema.dumps import dumps
from doorstep.store.schema.history import events, listings, properties
from tests.support.listings import rows

PATIENCE, GAP, DAY = timedelta(days=45), timedelta(days=30), timedelta(days=1)
A_YEAR = {"day": 365, "week": 52, "month": 12, "year": 1}
CURRENCY = {"nl": "EUR", "ng": "NGN", "zz": None}


def replay(installation, span):
    """(start, place, transaction, currency, period, bedrooms, type) -> the figures."""
    now, subjects = installation.now(), _properties(installation)
    first = min((step.at for members in subjects for steps in members for step in steps), default=now)
    found = {}
    for start, stop in _periods(span, first, now):
        groups = defaultdict(lambda: defaultdict(list))
        for members in subjects:
            for role, state in _roles(members, start, min(stop, now + timedelta(microseconds=1))):
                for group in _groups(state):
                    groups[group][role].append(state)
        found |= {(start.date(), *group): _figures(**roles) for group, roles in groups.items()}
    return found


def _periods(span, first, now):
    begins = {
        "week": lambda day: day.weekday() == 0,
        "month": lambda day: day.day == 1,
        "quarter": lambda day: day.day == 1 and day.month % 3 == 1,
    }[span]
    midnight = datetime(first.year, first.month, first.day, tzinfo=UTC)
    days = (midnight + n * DAY for n in range(-100, (now - first).days + 100))
    return [(start, stop) for start, stop in pairwise(filter(begins, days)) if start <= now]


def _properties(installation):
    """For each home, the steps of each of its adverts."""
    imports = {run.id for run in rows(installation, runs) if run.kind == "import"}
    happened = sorted(rows(installation, events), key=lambda event: (event.at, event.id))
    known, files = {row.id: row for row in rows(installation, properties)}, rows(installation, dumps)
    members, subjects = rows(installation, listings), defaultdict(list)
    for listing in members:
        began = min(other.first_seen_at for other in members if other.source_id == listing.source_id)
        dumped = sorted(dump.at for dump in files if dump.source_id == listing.source_id)
        steps = []
        for event in (event for event in happened if event.listing_id == listing.id):
            price = (event.new_price, event.currency, event.price_period)
            if event.kind != "corrected":
                outset = event.silent and (event.run_id not in imports or event.at < began + DAY)
                kind = event.kind if event.kind in ("removed", "stale") else "live"
                steps.append(SimpleNamespace(at=event.at, kind=kind, price=price, outset=outset))
            elif event.new_price and (live := [step for step in steps if step.kind == "live"]):
                live[-1].price = price
        for step in steps:
            step.dumped = dumped
        steps = list(_with_lapses(steps, listing, dumped, installation.now()))
        if listing.property_id:
            facts = known[listing.property_id]
            _describe(steps, listing, facts)
            subjects[listing.property_id, listing.transaction or facts.transaction].append(steps)
    return list(subjects.values())


def _with_lapses(steps, listing, dumped, now):
    for step, following in pairwise([*steps, None]):
        yield step
        if step.kind != "live":
            continue
        end = following.at if following else now + 1000 * DAY
        lapse = max(listing.last_seen_at, step.at) + PATIENCE
        lapses = lapse < min(end, now)
        end = lapse if lapses else end
        for one, later in pairwise(dumped):
            if later - one > PATIENCE and step.at <= one and end >= later:
                yield SimpleNamespace(at=one + PATIENCE, kind="stale")
                if end > later:
                    yield SimpleNamespace(**vars(step) | {"at": later})
        if lapses:
            yield SimpleNamespace(at=lapse, kind="stale")


def _describe(steps, listing, facts):
    place = facts.place_key or (facts.country or "zz").lower()
    transaction, usual = listing.transaction or facts.transaction, "year" if place[:2] == "ng" else "month"
    previous, asked, left = None, [], None
    for step in steps:
        if step.kind != "live":
            left = step.at if previous and previous.kind == "live" else left
            previous = step
            continue
        amount, currency, period = step.price
        if not amount:
            currency = listing.currency or facts.currency or CURRENCY[place[:2]]
            period = listing.price_period or facts.price_period or usual
        short = period == "day" or (period == "week" and usual == "year")
        wanted = None if transaction != "rent" else period if short or not period else usual
        step.amount = amount and round(float(amount) * (A_YEAR[period] / A_YEAR[wanted] if wanted else 1), 2)
        step.terms, step.place, step.facts = (transaction, currency, wanted), place, facts
        step.rank = (
            not amount,
            short or not wanted,
            currency != CURRENCY[place[:2]],
            currency or "~",
            wanted or "",
        )
        if previous and previous.kind == "live":
            step.since, step.outset, step.resumed = previous.since, previous.outset, previous.resumed
        else:
            step.since = step.at if previous else min(step.at, listing.listed_at or step.at)
            step.resumed = bool(previous) and previous.kind == "stale"
            if left and step.at - left > GAP and not step.resumed:
                asked = []
        asked = [*asked, step] if asked and asked[-1].terms == step.terms else [step]
        step.cut = bool(amount) and any((one.amount or 0) > step.amount + 0.5 for one in asked)
        previous = step


def _roles(members, start, stop):
    """Walks through all that happened to a home before the period's end."""
    state = left = removed_at = new = None
    live = False
    for at in sorted({step.at for steps in members for step in steps if step.at < stop}):
        so_far = [[step for step in steps if step.at <= at] for steps in members]
        offers = [steps[-1] for steps in so_far if steps and steps[-1].kind == "live"]
        if offers:
            resumed = any(offer.resumed for offer in offers)
            begins = state is None or (not live and at - left > GAP and not resumed)
            since = min([offer.since for offer in offers] + ([] if begins else [state.since]))
            best = min(offers, key=lambda offer: (offer.rank, offer.amount or 0))
            state = SimpleNamespace(
                **vars(best) | {"since": since, "cut": any(offer.cut for offer in offers)}
            )
            if begins and at >= start and not resumed and not any(offer.outset for offer in offers):
                new = new or state
            removed_at, changed_at = None, at
        elif state:
            left = at if live else left
            if any(step.at == at and step.kind == "removed" for steps in members for step in steps):
                removed_at = removed_at or at
        live = bool(offers)
    if new:
        yield "new", new
    if state is None:
        return
    until = _last_read(state.dumped, start, stop)
    if live or (not removed_at and left >= until):
        state.days = ((until if until > changed_at else stop) - state.since) / DAY
        yield "active", state
    elif removed_at and removed_at >= start:
        state.days = (left - state.since) / DAY
        yield "removed", state


def _last_read(dumped, start, stop):
    """The end of the week of the period's last dump, or else of the period."""
    days = [at.date() for at in dumped if start.date() <= at.date() <= (stop - DAY / 86400e6).date()]
    if not days:
        return stop
    monday = days[-1] + (7 - days[-1].weekday()) * DAY
    return min(stop, datetime(monday.year, monday.month, monday.day, tzinfo=UTC))


def _groups(state):
    kind, bedrooms, levels = state.facts.property_type, state.facts.bedrooms, state.place.split("/")
    is_dwelling = kind not in ("land", "commercial", "parking")
    for depth in range(len(levels)):
        where = ("/".join(levels[: depth + 1]), *state.terms)
        if is_dwelling:
            yield *where, None, None
        if is_dwelling and bedrooms is not None and kind != "room":
            yield *where, bedrooms, None
        if kind:
            yield *where, None, kind


def _figures(active=(), new=(), removed=()):
    priced = [(one.amount, one.facts) for one in active if one.amount]
    sizes = [
        (amount, facts.plot_m2 if facts.property_type == "land" else facts.area_m2)
        for amount, facts in priced
    ]
    return (
        *(len(active), len(new), len(removed)),
        *_percentiles([amount for amount, _ in priced], [25, 50, 75, 90]),
        *_percentiles([amount / size for amount, size in sizes if size], [50]),
        mean(one.days for one in [*active, *removed]) if active or removed else None,
        mean(one.cut for one in active) if active else None,
        median(one.days for one in [*active, *removed]) if len(active) + len(removed) >= 5 else None,
    )


def _percentiles(values, wanted):
    if len(values) >= 5:
        lower, middle, upper = np.percentile(values, [25, 50, 75])
        reach = max(8, min(upper / middle, middle / lower) ** 6)
        values = [value for value in values if middle / reach <= value <= middle * reach]
    return np.percentile(values, wanted).tolist() if len(values) >= 5 else [None] * len(wanted)
