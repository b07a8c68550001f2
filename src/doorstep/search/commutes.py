"""The time from a home to a user's saved places, looked up in what the routers have answered."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from sqlalchemy import BigInteger, ColumnElement, Connection, Table, case, cast, func, select, true

from doorstep.model import Remedy, UsageError
from doorstep.model.commute import BANDS, TravelTime
from doorstep.search.filters import Filters, Rule
from doorstep.search.geometry import SLACK_KM
from doorstep.search.outcomes import Candidate, Outcomes, Query, Verdict
from doorstep.search.properties import Property
from doorstep.search.values import CommuteLimit, read_commute_limit
from doorstep.store.batches import batches
from doorstep.store.schema.commute import commute_runs, commutes
from doorstep.store.schema.history import properties


def cell_number(row: Any, column: Any, per_degree: Any) -> Any:
    """The number of a cell in the grid of travel times.

    Rows count from the equator and columns from Greenwich. Takes numbers, arrays or SQL.
    """
    return (row * 400 + 200) * per_degree + column


def with_own_commutes(connection: Connection, filters: Filters, owner_id: int) -> Filters:
    """Tie the commute limits to this user's places. A limit with no name is for all that have no other."""
    if not filters.max_commute:
        return filters
    saved = connection.scalars(select(commutes.c.name).filter_by(owner_id=owner_id).order_by(commutes.c.id))
    names = {name.casefold(): name for name in saved}
    if not names:
        raise UsageError(
            "A commute needs a saved place.",
            Remedy("Add one under Commutes.", in_terminal="Add one with `doorstep commutes add`."),
        )
    limits: dict[str, int] = {}
    for name, minutes in sorted(map(read_commute_limit, filters.max_commute), key=lambda one: bool(one.name)):
        if name and name.casefold() not in names:
            raise UsageError(f"You have no place called '{name}'. You have: {', '.join(names.values())}.")
        limits |= dict.fromkeys([names[name.casefold()]] if name else names.values(), minutes)
    return replace(
        filters, max_commute=tuple(str(CommuteLimit(*one)) for one in limits.items()), owner_id=owner_id
    )


def travel_times(
    connection: Connection, owner_ids: Collection[int], property_ids: Collection[int]
) -> dict[int, list[TravelTime]]:
    """For each property, its time to every place of these users."""
    found: dict[int, list[TravelTime]] = defaultdict(list)
    query = select(properties.c.id, *commutes.c["owner_id", "name", "mode"], _band(properties))
    query = query.join_from(properties, commutes, true()).order_by(commutes.c.id)
    for owners in batches(owner_ids):
        for ids in batches(property_ids):
            wanted = query.where(commutes.c.owner_id.in_(owners), properties.c.id.in_(ids))
            for property_id, *time in connection.execute(wanted):
                found[property_id].append(TravelTime(*time))
    return found


def with_travel_times(
    connection: Connection, owner_ids: Collection[int], found: Mapping[int, Property]
) -> dict[int, Property]:
    """The properties with these users' travel times added to their facts.

    A message shows all the times that they have, so give it one user's.
    """
    times = travel_times(connection, owner_ids, found)
    return {n: Property({**one.facts, "commutes": times[n]}, one.listings) for n, one in found.items()}


def commute_sql(query: Query, _: Rule, limit: str) -> Outcomes:
    name, minutes = read_commute_limit(limit)
    own = select(_band(query.table)).where(commutes.c.owner_id == query.owner_id, commutes.c.name == name)
    band = own.correlate_except(commutes).scalar_subquery()
    return Outcomes(band <= minutes, func.coalesce(band, 0) <= _band_of(minutes))


def commute(candidate: Candidate, _: Rule, limit: str) -> Verdict:
    """Test a commute limit. The result is unknown if the limit falls inside the home's band."""
    name, minutes = read_commute_limit(limit)
    wanted = (candidate.filters.owner_id, name)
    band = next((one.band for one in candidate.facts.get("commutes", ()) if one[:2] == wanted), None)
    if band is None or minutes < band == _band_of(minutes):
        return None
    return band <= minutes


def _band_of(minutes: int) -> int:
    return next(band for band in BANDS if band >= minutes)


def _band(table: Table) -> ColumnElement[int | None]:
    """The SQL for a home's band of travel time.

    For a row of `commutes` and one of `table`. Null if the place has no times, or the pin is vague.
    """
    per_degree = commutes.c.cells_per_degree
    row, column = (cast(func.round(one * per_degree), BigInteger) for one in table.c["latitude", "longitude"])
    run = (
        select(commute_runs.c.band)
        .where(commute_runs.c.commute_id == commutes.c.id)
        .where(commute_runs.c.cell <= cell_number(row, column, per_degree))
        .order_by(commute_runs.c.cell.desc())
        .limit(1)
        .correlate_except(commute_runs)
    )
    is_precise = func.coalesce(table.c.geo_precision, "exact").not_in(list(SLACK_KM))
    return case((is_precise, run.scalar_subquery()))
