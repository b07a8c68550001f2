"""A city's sites on the dashboard."""

from doorstep.demo.town import Town
from doorstep.jobs.discovery import finish_discovery
from doorstep.jobs.pipeline import open_collector
from doorstep.store.schema.collect import feeds
from tests.support.api import NO_LIMITS, open_site
from tests.support.listings import rows
from tests.support.pages import Visitor
from tests.support.town import replace_portals
from tests.support.transport import local_transport


async def test_the_first_run_finds_a_citys_sites_and_the_admin_changes_them(make_installation, folder):
    async with Town(["tiles", "blocked", "table"]) as town:
        good, _, unmapped = town.agents
        good.name, unmapped.is_mapped = "<b>Eik</b>", False
        replace_portals(folder)
        installation = make_installation(
            web=NO_LIMITS,
            network={"delay": 0, "allow_private": town.hosts},
            discovery={"directories": ["openstreetmap"], "overpass_url": town.overpass_url},
        )
        async with (
            open_site(installation, local_transport({})) as site,
            open_collector(installation) as collector,
        ):
            admin = Visitor(site, "admin")

            async def shown():
                await finish_discovery(collector)
                return (await admin.open("/cities/1?first_run=1")).html

            for _ in range(2):  # a double click
                await admin.send("/start/city", city="Delft", transaction="rent", is_first="true")
            assert "Asking the directories" in (await admin.client.get("/cities/1/sites")).text
            page = await shown()
            assert "1 of 2 sites has a list" in page and "turns automatic visitors away" in page
            assert "&lt;b&gt;Eik" in page and "OpenStreetMap contributors" in page and "every 2s" not in page
            assert "/searches/new?first_run=1&amp;places=Delft&amp;transaction=rent" in page

            assert "no site's address" in (await admin.send("/cities/1/sites", 422, sites="Eik")).text
            await admin.send("/cities/1/sites", sites=f"Berk {unmapped.url}")
            for _ in range(2):
                await admin.send("/cities/sites/1/drop")
            assert "Bring back" in await shown()
            assert [feed.url for feed in rows(installation, feeds)] == [f"{unmapped.url}/aanbod"]
            assert f"{unmapped.url}/  # Berk" in (await admin.client.get("/cities/1/export")).text
            await admin.send("/cities/sites/1/try")
            assert "2 of 3 sites have a list" in await shown()
            assert "2 of 3 sites followed" in (await admin.client.get("/cities")).text
    assert len(town.queries) == 1
