"""The stage that asks a router about a saved place, when it is saved and then once a month."""

import logging
from datetime import datetime, timedelta

from shapely.errors import ShapelyError
from sqlalchemy import Connection
from yarl import URL

from doorstep.commute.grid import Grid
from doorstep.commute.routers import OffTheMap, ask_motis, ask_valhalla
from doorstep.commute.saved import ROUTE, Commute, find_commute, require_router, store_error, store_grid
from doorstep.installation import Installation
from doorstep.model import DoorstepError
from doorstep.net import Client, Paused, Response, Unreachable
from doorstep.net.budget import Budget
from doorstep.net.client import USER_AGENT
from doorstep.net.retry import retry_after
from doorstep.stage import Commit, Stage
from doorstep.store import work

KEEP = timedelta(days=30)  # streets and timetables change
AFTER_A_FAILURE = timedelta(minutes=15)

log = logging.getLogger(__name__)


def commute_stage(installation: Installation, client: Client) -> Stage:
    async def prepare(held: work.Claim) -> Commit:
        commute = await installation.reading(find_commute, held.subjects[0])
        if commute is None:
            return lambda connection: None
        try:
            grid = await _ask(installation, client, commute)
        except OffTheMap as error:
            await installation.writing(store_error, commute.id, str(error))
            return lambda connection: installation.now() + KEEP
        except DoorstepError as error:
            # The cause names the operator's server, and so is for the log and `doorstep status`.
            log.warning("A router gave no travel times. %s", error)
            await installation.writing(
                store_error, commute.id, "The router gave no answer. It will be asked again."
            )
            until = error.until if isinstance(error, Paused) else installation.now() + AFTER_A_FAILURE
            raise work.Later(until, str(error)) from None

        def commit(connection: Connection) -> datetime:
            store_grid(connection, commute.id, grid, installation.now())
            return installation.now() + KEEP

        return commit

    return Stage(ROUTE, prepare)


async def _ask(installation: Installation, client: Client, commute: Commute) -> Grid:
    settings, is_transit = installation.settings.commute, commute.mode == "transit"
    require_router(settings, commute.mode)
    base = URL((settings.motis_url if is_transit else settings.valhalla_url) or "")
    gap = settings.motis_gap if is_transit else settings.valhalla_gap
    budget = Budget(installation, f"{base.host}:{base.port}", gap)
    headers = {"User-Agent": f"{USER_AGENT} {settings.contact or ''}".strip(), "X-Client-Id": "doorstep"}

    async def send(method: str, url: URL, body: object) -> Response:
        async with budget.slot():
            response = await client.send(method, str(url), json=body, headers=headers, trusted=True)
        if response.status == 429:
            raise budget.pause(
                max(retry_after(response, installation.now()), AFTER_A_FAILURE.total_seconds())
            )
        return response

    try:
        return await (
            ask_motis(send, base, commute, installation.now())
            if is_transit
            else ask_valhalla(send, base, commute)
        )
    except (AttributeError, LookupError, ShapelyError, TypeError, ValueError):
        raise Unreachable("Its answer can't be read. Check its address under [commute].") from None
    finally:
        await budget.close()
