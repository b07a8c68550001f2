"""Silent detail pages share a commit, and still succeed or fail one by one."""

import asyncio

from doorstep.catalog.observing import Sighting
from doorstep.catalog.record import record
from doorstep.collect import details
from doorstep.jobs.pipeline import detail_stages, open_collector
from doorstep.jobs.stage import work_once
from doorstep.model import Listing
from doorstep.store.schema.catalog import listings
from doorstep.store.schema.work import work
from tests.support.listings import history, rows
from tests.support.portal import detail_page, path_of
from tests.support.server import Reply


def see_cards(home, server, numbers, price=1500):
    cards = [
        Listing(source="portal", external_id=str(n), url=server.url + path_of(n), price=price, currency="GBP")
        for n in numbers
    ]
    with home.db.write() as connection:
        record(home, connection, cards, Sighting(via="card", at=home.now(), silent=True, details_follow=True))


def publish_three(home, server):
    see_cards(home, server, (1, 2, 3))
    for number in (1, 2, 3):
        server.on(path_of(number), detail_page(number))


async def one_claim(home, server):
    """Returns the ids that have their details, and the attempts of each piece of work that is left."""
    async with open_collector(home, trusted=[server.url]) as collector:
        [stage] = [stage for stage in detail_stages(collector) if stage.kind == "detail"]
        await work_once(home, stage, "portal")
    left = rows(home, work, work.c.kind == "detail")
    assert not any(row.token for row in left)
    detailed = [row.id for row in rows(home, listings) if row.detailed_at]
    return detailed, {row.subject: row.attempts for row in left}


async def test_a_page_that_cannot_be_reached_costs_the_others_nothing(home, server):
    async def hang_up(request):
        request.transport.close()
        return Reply()

    publish_three(home, server)
    server.on(path_of(2), hang_up)
    assert await one_claim(home, server) == ([1, 3], {2: 1})


async def test_what_was_read_before_a_pause_is_kept(home, server):
    publish_three(home, server)
    server.on(path_of(2), Reply(status=429, headers={"Retry-After": "3600"}))
    detailed, left = await one_claim(home, server)
    assert (detailed, left[3]) == ([1], 0)
    assert path_of(3) not in server.paths


async def test_a_slow_portals_pages_are_stored_as_they_come(home, server, monkeypatch):
    monkeypatch.setattr(details, "SECONDS_A_COMMIT", 0)
    publish_three(home, server)
    assert await one_claim(home, server) == ([1], {2: 0, 3: 0})


async def test_a_page_that_waited_does_not_undo_a_newer_price(home, server, clock):
    async def meanwhile(request):
        clock.advance(seconds=1)
        await asyncio.to_thread(see_cards, home, server, [1], price=1400)
        return detail_page(3)

    publish_three(home, server)
    server.on(path_of(3), meanwhile)
    assert await one_claim(home, server) == ([2, 3], {1: 0})
    assert history(home)[3:] == [("price_changed", 1500, 1400)]
