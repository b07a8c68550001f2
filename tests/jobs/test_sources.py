import json
from dataclasses import asdict
from datetime import timedelta

import pytest

from doorstep.alerts.searches import save_search
from doorstep.collect.crawl.preview import preview
from doorstep.jobs.pipeline import open_collector
from doorstep.jobs.sources import remove_feeds, schedule_feeds
from doorstep.model import UsageError
from doorstep.search.filters import Filters
from doorstep.store.schema.alerts import searches
from doorstep.store.schema.collect import documents, feeds, runs, sources
from doorstep.store.schema.history import listings
from doorstep.store.users import operator_id
from tests.support.listings import rows
from tests.support.marks import sqlite_only
from tests.support.portal import BLOCK_PAGE, crawl, path_of, publish, search_page
from tests.support.server import Reply, Server, server_in_thread


@sqlite_only
def test_a_feed_is_tried_added_read_and_removed_with_its_history_kept(doorstep, installation):
    with server_in_thread() as server:
        url, name = publish(server, [1, 2, 3]), f"127.0.0.1:{server.port}"
        tried = doorstep("sources", "test", url, "--write-profile", "--delay", 0).stdout
        assert "3/3" in tried
        assert len(list((installation.folder / "profiles").glob("*.toml"))) == 1
        assert "every 1h" in doorstep("sources", "add", url, "--every", "hourly", "--no-details").stdout
        doorstep("run", "--delay", 0)
    assert doorstep("sources", "list").stdout.splitlines()[3].split()[:5] == [name, "healthy", "3", url, "1h"]
    assert url in doorstep("sources", "remove", name).stdout
    assert (len(rows(installation, listings)), rows(installation, feeds)) == (3, [])


async def test_a_watch_goes_with_the_last_of_its_feeds(installation):
    urls = ["https://portal.example/a", "https://portal.example/b"]
    async with open_collector(installation) as collector:
        one, other = await installation.writing(schedule_feeds, collector, urls, timedelta(hours=1))
    with installation.db.write() as connection:
        owner = operator_id(connection, installation.now())
        for name, feed_ids in [("watch-1", [one.id, other.id]), ("mine", [one.id]), ("everything", None)]:
            save_search(connection, owner, name, Filters(), [], now=installation.now(), feed_ids=feed_ids)
    [removed], watches = await installation.writing(
        remove_feeds, f" {urls[0]}?utm_source=mail ", installation.now()
    )
    assert (removed.id, watches) == (one.id, [])
    assert [row.feed_ids for row in rows(installation, searches)] == [[other.id], [], None]
    with pytest.raises(UsageError, match="No feed"):
        await installation.writing(remove_feeds, "https://portal.example/mistyped", installation.now())
    removed = await installation.writing(remove_feeds, "https://www.portal.example/", installation.now())
    assert removed[1] == ["watch-1"]
    assert [row.name for row in rows(installation, searches)] == ["mine", "everything"]
    with pytest.raises(UsageError, match="No feed"):
        await installation.writing(remove_feeds, "portal.example", installation.now())


@sqlite_only
async def test_a_preview_says_what_was_read_and_what_is_missing_and_stores_nothing(installation, server):
    found = await preview(installation, publish(server, [1, 2, 3], [4], total=4), trusted=True)
    fields = {one.name: one for one in found.fields}
    assert (found.problem, len(found.listings), found.total) == (None, 3, 4)
    assert found.next_url == f"{server.url}/search?page=2"
    assert (fields["price"].cards, fields["price"].on_page, fields["price"].note) == (3, 1500, None)
    assert fields["bathrooms"].note == "only on a listing's own page"
    assert fields["agent"].note.startswith("neither page")
    assert server.paths == ["/search", path_of(1)]
    assert [rows(installation, table) for table in (listings, feeds, sources, runs, documents)] == [[]] * 5
    assert json.loads(json.dumps(asdict(found)))["source"] == found.source


@sqlite_only
async def test_a_preview_names_the_page_that_was_refused(installation, server):
    url = publish(server, [1, 2, 3])
    server.on(path_of(1), Reply(status=500))
    found = await preview(installation, url, trusted=True)
    assert (found.problem, found.detail_problem is None, len(found.listings)) == (None, False, 3)
    server.on("/search", Reply(BLOCK_PAGE, 403))
    assert "refused" in (await preview(installation, url, trusted=True)).problem
    server.on("/search", search_page([]))
    empty = await preview(installation, url, trusted=True)
    assert (empty.kind, empty.problem) == ("empty", None)


@sqlite_only
async def test_an_untrusted_url_reaches_no_private_address_even_that_of_a_feed(installation, server):
    url = publish(server, [1, 2, 3])
    await crawl(installation, url)
    server.received.clear()
    assert "private" in (await preview(installation, url)).problem
    assert server.received == []


@sqlite_only
async def test_a_card_cannot_lead_a_preview_to_another_private_address(installation, server):
    async with Server() as other:
        url = server.on("/search", search_page([1, 2, 3]))
        server.on(path_of(1), Reply(status=302, headers={"Location": other.url}))
        assert "private" in (await preview(installation, url, trusted=True)).detail_problem
        assert other.received == []
