"""Saved places. Each belongs to a user, and nobody else can see or change it."""

from dataclasses import dataclass
from datetime import datetime, time
from typing import Any

from shapely.geometry import mapping
from sqlalchemy import ColumnElement, Connection, select

from doorstep.commute.grid import Grid, area_within
from doorstep.installation import Installation
from doorstep.model.commute import MODES, Mode
from doorstep.model.errors import Conflict, NotFound, UsageError
from doorstep.search.values import Point, read_commute_limit
from doorstep.settings.sections import CommuteSettings
from doorstep.store import work
from doorstep.store.bulk import execute_many
from doorstep.store.database import lock_outbox
from doorstep.store.schema.accounts import users
from doorstep.store.schema.alerts import searches
from doorstep.store.schema.commute import commute_runs, commutes

ROUTE = "commute"  # work: ask a router for the times to this place

MOST_COMMUTES = 10
LONGEST_NAME = 40
FARTHEST_LATITUDE = 85
USUAL_ARRIVAL = time(9)

_ADD_RUNS = commute_runs.insert()


@dataclass(frozen=True, slots=True)
class Commute:
    id: int
    owner_id: int
    name: str
    latitude: float
    longitude: float
    mode: Mode
    arrive_by: time | None
    time_zone: str | None
    routed_at: datetime | None  # None: its times are not known yet
    error: str | None

    @property
    def way(self) -> str:
        return MODES[self.mode] + (f", to arrive by {self.arrive_by:%H:%M}" if self.arrive_by else "")


def offered_modes(settings: CommuteSettings) -> list[Mode]:
    return [mode for mode in MODES if (settings.motis_url if mode == "transit" else settings.valhalla_url)]


def require_router(settings: CommuteSettings, mode: Mode) -> None:
    if mode not in offered_modes(settings):
        raise UsageError(
            f"There is no router for travel {MODES[mode]}. Whoever runs this Doorstep can set "
            f"{'motis_url' if mode == 'transit' else 'valhalla_url'} under [commute] in doorstep.toml."
        )


def save_commute(
    connection: Connection,
    installation: Installation,
    owner_id: int,
    name: str,
    point: Point,
    mode: Mode,
    arrive_by: time | None = None,
) -> Commute:
    """Store a place, and queue the routing of its times unless they are known.

    It replaces the owner's place of that name, in upper or lower case.
    """
    name = " ".join(name.split())
    if not (len(name) <= LONGEST_NAME and name.isprintable() and any(map(str.isalnum, name))) or "=" in name:
        raise UsageError(f"Give the place a name of at most {LONGEST_NAME} characters, without '='.")
    if not (abs(point[0]) <= FARTHEST_LATITUDE and abs(point[1]) <= 180):
        raise UsageError(f"A place's latitude is within {FARTHEST_LATITUDE}° and its longitude within 180°.")
    require_router(installation.settings.commute, mode)
    lock_outbox(connection)  # searches are saved under it, and name these places
    own = list_commutes(connection, owner_id)
    earlier = next((one for one in own if one.name.casefold() == name.casefold()), None)
    if not earlier and len(own) >= MOST_COMMUTES:
        raise Conflict(f"You can have {MOST_COMMUTES} places. Remove one first.")
    values = {
        "owner_id": owner_id,
        "name": earlier.name if earlier else name,
        "latitude": point[0],
        "longitude": point[1],
        "mode": mode,
        "arrive_by": (arrive_by or USUAL_ARRIVAL) if mode == "transit" else None,
    }
    if earlier:
        if not earlier.error and all(getattr(earlier, key) == value for key, value in values.items()):
            return earlier
        _delete(connection, earlier)
    commute_id = connection.execute(commutes.insert().returning(commutes.c.id), values).scalar_one()
    work.enqueue(connection, ROUTE, [commute_id], installation.now())
    return own_commute(connection, owner_id, commute_id)


def list_commutes(connection: Connection, owner_id: int) -> list[Commute]:
    return _load(connection, commutes.c.owner_id == owner_id)


def find_commute(connection: Connection, commute_id: int) -> Commute | None:
    return next(iter(_load(connection, commutes.c.id == commute_id)), None)


def own_commute(connection: Connection, owner_id: int, id_or_name: int | str) -> Commute:
    wanted = id_or_name.strip().casefold() if isinstance(id_or_name, str) else id_or_name
    for one in list_commutes(connection, owner_id):
        if wanted in (one.id, one.name.casefold()):
            return one
    raise NotFound(f"You have no place {id_or_name!r}.")


def remove_commute(connection: Connection, owner_id: int, id_or_name: int | str) -> None:
    """Delete a saved place.

    It is refused while a search has a limit for it, as that search would start to alert about every home.
    """
    lock_outbox(connection)
    commute = own_commute(connection, owner_id, id_or_name)
    for search in connection.execute(
        select(*searches.c["name", "filters"]).filter_by(owner_id=owner_id)
    ).all():
        if commute.name in (read_commute_limit(one).name for one in search.filters.get("max_commute", ())):
            raise Conflict(f"Your search '{search.name}' goes by this place. Change or remove it first.")
    _delete(connection, commute)


def store_grid(connection: Connection, commute_id: int, grid: Grid, now: datetime) -> None:
    routed = {"cells_per_degree": grid.cells_per_degree, "routed_at": now, "error": None}
    if connection.execute(commutes.update().filter_by(id=commute_id).values(routed)).rowcount:
        connection.execute(commute_runs.delete().filter_by(commute_id=commute_id))
        rows = [{"commute_id": commute_id, "cell": cell, "band": band} for cell, band in grid.runs]
        execute_many(connection, _ADD_RUNS, rows)


def store_error(connection: Connection, commute_id: int, error: str) -> None:
    """Record why a place could not be routed. Times that are already known stay."""
    connection.execute(commutes.update().filter_by(id=commute_id).values(error=error))


def reachable_area(
    connection: Connection, owner_id: int, id_or_name: int | str, minutes: int
) -> dict[str, Any]:
    """The area within these minutes of a place, as a GeoJSON feature. It has no geometry until routed."""
    commute, geometry = own_commute(connection, owner_id, id_or_name), None
    if per_degree := connection.scalar(select(commutes.c.cells_per_degree).filter_by(id=commute.id)):
        runs = select(*commute_runs.c["cell", "band"]).filter_by(commute_id=commute.id).order_by("cell")
        geometry = mapping(area_within(Grid(per_degree, connection.execute(runs).all()), minutes))
    about = {"name": commute.name, "minutes": minutes, "place": [commute.longitude, commute.latitude]}
    return {"type": "Feature", "geometry": geometry, "properties": about}


def _delete(connection: Connection, commute: Commute) -> None:
    connection.execute(commutes.delete().filter_by(id=commute.id))
    work.take_over(connection, ROUTE, [commute.id])


def _load(connection: Connection, condition: ColumnElement[bool]) -> list[Commute]:
    columns = (column for column in commutes.c if column.name != "cells_per_degree")
    query = select(*columns, users.c.time_zone).join_from(commutes, users).where(condition)
    return [Commute(**row) for row in connection.execute(query.order_by(commutes.c.id)).mappings()]
