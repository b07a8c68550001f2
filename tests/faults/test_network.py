"""A network that goes away with work in hand, and stays away."""

import errno
import socket

from doorstep.alerts.outbox import AILING_AFTER
from doorstep.history.listings import listing_rows
from doorstep.store import work
from doorstep.store.schema.alerts import destinations
from doorstep.store.schema.history import listings
from tests.faults.conftest import add_properties, assert_sound
from tests.jobs.test_schedule import run, schedule
from tests.support.alerting import see, subscribe
from tests.support.listings import make_listing, rows
from tests.support.marks import sqlite_only
from tests.support.portal import QUICK, check


@sqlite_only
async def test_hours_offline_cost_no_alert_no_page_and_no_listing(
    make_installation, clock, portals, receiver, monkeypatch
):
    def no_route(*_):
        raise OSError(errno.ENETUNREACH, "Network is unreachable")

    installation = make_installation(clock=clock, **QUICK)
    subscribe(installation, receiver.url)
    add_properties(portals, 2)
    await schedule(installation, portals["canalside"].search_url())
    await run(installation)
    with installation.db.write() as connection:
        [row] = listing_rows(connection, [1])
        work.enqueue(connection, "detail", [1], clock(), lane=row["source"])
    see(installation, make_listing(url=None))
    with (
        installation.db.write() as connection
    ):  # a failing service is not lingered for, and this clock stands still
        connection.execute(destinations.update().values(failures=AILING_AFTER))

    with monkeypatch.context() as offline:
        offline.setattr(socket.socket, "connect", no_route)
        assert (await check(installation)).outcome == "offline"
        for _ in range(work.MOST_ATTEMPTS + 1):
            clock.advance(minutes=30)
            assert {outcome for _, outcome, _ in await run(installation)} == {"offline"}
    [meanwhile] = add_properties(portals, 1)
    clock.advance(minutes=30)
    await run(installation)

    assert {body["url"] for body in receiver.bodies} == {None, portals.url_of(meanwhile)}
    assert rows(installation, listings)[0].description
    assert {row.status for row in rows(installation, listings)} == {"active"}
    assert_sound(installation)
