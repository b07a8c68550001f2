"""A network that goes away with work in hand, and stays away."""

import errno
import socket

from doorstep.alerts.outbox import AILING_AFTER
from doorstep.catalog.stored import listing_rows
from doorstep.store import work
from doorstep.store.schema.alerts import destinations
from doorstep.store.schema.catalog import listings
from tests.faults.conftest import add_homes, assert_sound
from tests.jobs.test_schedule import run, schedule
from tests.support.alerting import see, subscribe
from tests.support.listings import advert, rows
from tests.support.portal import QUICK, check


async def test_hours_offline_cost_no_alert_no_page_and_no_listing(
    make_home, clock, portals, receiver, monkeypatch
):
    def no_route(*_):
        raise OSError(errno.ENETUNREACH, "Network is unreachable")

    home = make_home(clock=clock, **QUICK)
    subscribe(home, receiver.url)
    add_homes(portals, 2)
    await schedule(home, portals["canalside"].search_url())
    await run(home)
    with home.db.write() as connection:
        [row] = listing_rows(connection, [1])
        work.enqueue(connection, "detail", [1], clock(), lane=row["source"])
    see(home, advert(url=None))
    with home.db.write() as connection:  # a failing service is not lingered for, and this clock stands still
        connection.execute(destinations.update().values(failures=AILING_AFTER))

    with monkeypatch.context() as offline:
        offline.setattr(socket.socket, "connect", no_route)
        assert (await check(home)).outcome == "offline"
        for _ in range(work.MOST_ATTEMPTS + 1):
            clock.advance(minutes=30)
            assert {outcome for _, outcome, _ in await run(home)} == {"offline"}
    [meanwhile] = add_homes(portals, 1)
    clock.advance(minutes=30)
    await run(home)

    assert {body["url"] for body in receiver.bodies} == {None, portals.url_of(meanwhile)}
    assert rows(home, listings)[0].description
    assert {row.status for row in rows(home, listings)} == {"active"}
    assert_sound(home)
