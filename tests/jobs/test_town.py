"""`doorstep watch --city`, the real command, in a town of forty agents."""

import asyncio
import json
import re
import signal
from contextlib import AsyncExitStack
from decimal import Decimal

from doorstep.collect.city.cities import city_named
from doorstep.collect.city.sites import sites_of
from doorstep.demo.town import READABLE, USELESS, Town
from doorstep.extract.page.reader import read_page
from doorstep.store import work
from doorstep.store.schema.alerts import deliveries
from doorstep.store.schema.collect import feeds
from doorstep.store.schema.history import listings
from doorstep.store.schema.work import work as work_rows
from tests.support.listings import rows
from tests.support.marks import sqlite_only
from tests.support.needs import SHARED
from tests.support.portal import BLOCK_PAGE
from tests.support.server import Reply, Server
from tests.support.town import overture_place, replace_portals, write_places
from tests.support.waiting import eventually

SAVED = ("appartementdelft/search-1.html", "ikwilhuren/search-delft-2026-07.html", "huure/search-1.html")
LINK = re.compile(rb"(?:https?:)?(?:\\?/){2}[\w-]+(?:\.[\w-]+)+")
WHY = {
    "blocked": "blocked",
    "challenged": "blocked",
    "forbidden": "forbidden",
    "dead": "dead",
    "brochure": "no_homes",
    "elsewhere": "elsewhere",
}


async def saved_sites(stack):
    """Real pages, where they are at hand, with their links made local."""
    sites = []
    for path in (SHARED / "data/sites" / name for name in SAVED):
        if path.exists():
            sites.append(site := await stack.enter_async_context(Server()))
            site.on("/", '<html lang="nl"><nav><a href="/aanbod">Huurwoningen</a></nav><h1>Welkom</h1>')
            content = LINK.sub(site.url.encode(), path.read_bytes())
            page = read_page(content, site.on("/aanbod", content), profiles=None)
            assert all(
                url.startswith(site.url)
                for url in [page.next_url or site.url, *(one.url for one in page.listings)]
            )
    return sites


@sqlite_only
async def test_every_readable_site_is_found_and_a_home_on_two_of_them_alerts_once(
    make_installation, doorstep, folder, tmp_path
):
    installation = make_installation()
    async with AsyncExitStack() as stack:
        saved = await saved_sites(stack)
        kinds = [*USELESS * 2, *READABLE * 3][: 40 - len(saved)]
        town = await stack.enter_async_context(Town(kinds, homes_each=(2, 3)))
        webhook, portal = [await stack.enter_async_context(Server()) for _ in range(2)]
        webhook.on("*", "ok")
        replace_portals(folder, pararius=portal.on("/huurwoningen/delft", Reply(BLOCK_PAGE, 403)))
        # Each directory has sites that the other lacks.
        for agent in town.agents[::3]:
            agent.is_mapped = False
        places = [overture_place(one.name, [one.url]) for n, one in enumerate(town.agents) if n % 3 < 2]
        places += [overture_place("Saved", [site.url]) for site in saved]
        hosts = [*town.hosts, *(f"127.0.0.1:{server.port}" for server in (portal, *saved))]
        doorstep.environment |= {
            "DOORSTEP_DISCOVERY__DIRECTORIES": '["overture", "openstreetmap"]',
            "DOORSTEP_DISCOVERY__OVERPASS_URL": town.overpass_url,
            "DOORSTEP_DISCOVERY__OVERTURE_FILE": write_places(tmp_path / "places.parquet", places),
            "DOORSTEP_NETWORK__ALLOW_PRIVATE": json.dumps(hosts),
            "DOORSTEP_NETWORK__DELAY": "0",
            "DOORSTEP_MATCHING__PHOTOS": "0",
        }
        command = f"watch --city Delft --rent --max-price 1800 --notify {webhook.url}/hook"
        with (tmp_path / "out").open("w") as out, (tmp_path / "said").open("w") as said:
            watch = doorstep.start(*command.split(), stdout=out, stderr=said)
        stack.callback(watch.kill)

        def alerts():
            return [one.json for one in webhook.received if "is blocked" not in one.json["text"]]

        await eventually(lambda: watch.poll() is not None or "Matches now" in (tmp_path / "said").read_text())
        assert watch.poll() is None, (tmp_path / "said").read_text()

        city = await installation.reading(city_named, "Delft")
        sites = {site.host: site for site in await installation.reading(sites_of, city)}
        assert len(sites) == 40
        assert [(one.kind, sites[one.host].reason, sites[one.host].is_followed) for one in town.agents] == [
            (one.kind, WHY.get(one.kind), one.kind in READABLE) for one in town.agents
        ]
        assert all(sites[f"127.0.0.1:{site.port}"].is_followed for site in saved)
        stored = {(row.url.split("/")[2], row.price) for row in rows(installation, listings)}
        readable = [one for one in town.agents if one.kind in READABLE]
        assert {(one.host, home.price) for one in readable for home in one.homes} <= stored
        assert alerts() == []

        first_count = len(rows(installation, listings))
        by_kind = {one.kind: one for one in readable}
        changed = [by_kind[kind] for kind in ("tiles", "realworks", "table", "expats")]
        town.advertise(town.new_home(price=Decimal(1675)), *changed[:2])
        town.advertise(town.new_home(price=Decimal(1925)), changed[2])
        town.advertise(town.new_home(price=Decimal(1125), city="Groningen"), changed[3])
        for feed in rows(installation, feeds):  # in place of waiting some minutes for their turns
            if any(feed.url.startswith(f"{one.url}/") for one in changed):
                await installation.writing(
                    work.enqueue, "poll", [feed.id], installation.now(), lane=str(feed.id)
                )
        urgent = work_rows.c.kind.in_(("match", "held_alert", "alert", "page_wait", "deliver"))
        await eventually(
            lambda: (
                len(rows(installation, listings, listings.c.id > first_count)) == 4
                and not rows(installation, work_rows, urgent)
            )
        )
        await eventually(alerts)
        watch.send_signal(signal.SIGINT)
        assert await asyncio.to_thread(watch.wait) == 0

    [alert] = alerts()
    assert "675" in alert["text"]
    assert (
        len(rows(installation, deliveries, deliveries.c.kind == "new")) == 2
    )  # the webhook and the terminal
    said = (tmp_path / "said").read_text()
    assert "28 of 40 sites have a list of homes" in said
    assert "OpenStreetMap contributors" in said and "Overture Maps Foundation" in said
    assert "pararius: blocked" in said and "Traceback" not in said
    assert len(town.queries) == 1
    assert max(len(one.log) for one in town.agents if one.kind in USELESS) <= 6
