"""Photos are hashed, fetched and used as evidence."""

from contextlib import asynccontextmanager
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from doorstep.collect import photos
from doorstep.collect.photo_hash import photo_hash
from doorstep.match import assign_properties
from doorstep.match.boilerplate import copies
from doorstep.net import open_client
from doorstep.stage import Stage, work_once
from doorstep.store import work
from doorstep.store.schema.match import listing_photos
from doorstep.store.schema.work import work as work_rows
from tests.support.listings import rows, store
from tests.support.marks import sqlite_only
from tests.support.photos import COPIES, encoded, give_photos, picture
from tests.support.properties import flat, grouped
from tests.support.server import Reply, Server

ORIGINALS = [encoded(picture(seed)) for seed in range(4)]
PNG = encoded(picture(0).resize((64, 48)), "PNG")


def alike(one, other):
    return bool(copies([int.from_bytes(photo_hash(one))], [int.from_bytes(photo_hash(other))]))


@pytest.mark.parametrize("alter", COPIES.values(), ids=COPIES)
def test_an_altered_copy_is_like_its_original_and_no_other(alter):
    assert [alike(alter(picture(0)), original) for original in ORIGINALS] == [True, False, False, False]


def test_format_and_the_camera_s_orientation_make_no_difference():
    turned = Image.Exif()
    turned[0x0112] = 6
    assert alike(ORIGINALS[0], encoded(picture(0).rotate(90, expand=True), exif=turned))
    assert alike(ORIGINALS[0], encoded(picture(0), "WEBP"))


@pytest.mark.parametrize(
    "content",
    [
        b"<html>Not found</html>",
        ORIGINALS[0][:700],
        encoded(Image.new("RGB", (400, 300), "grey")),
        encoded(picture(0).resize((16, 16))),
        encoded(picture(0), "TIFF"),
        encoded(picture(0).convert("1").resize((6000, 5000)), "PNG"),
    ],
    ids=["a page", "cut short", "blank", "an icon", "a format that no portal serves", "too many pixels"],
)
def test_what_is_no_usable_photo_has_no_hash(content):
    assert photo_hash(content) is None


@given(st.sampled_from([ORIGINALS[0], PNG]), st.integers(0, 700), st.binary(min_size=1, max_size=8))
def test_a_damaged_file_never_raises(content, at, damage):
    hashed = photo_hash(content[:at] + damage + content[at + len(damage) :])
    assert hashed is None or len(hashed) == 16


def test_the_same_photos_merge_adverts_after_a_price_cut(installation):
    store(installation, flat("a"), flat("b", price=1200, area_m2=60))
    give_photos(installation, 1, *ORIGINALS[:2])
    assert grouped(installation) == [[1], [2]]
    give_photos(installation, 2, COPIES["cropped"](picture(0)), COPIES["resized"](picture(1)))
    assert grouped(installation) == [[1, 2]]


@sqlite_only
def test_renders_are_ignored_once_another_home_shows_them(installation):
    store(installation, flat("a"), flat("b", price=1400), flat("c", price=2900, area_m2=120))
    for listing_id in (1, 2):
        give_photos(installation, listing_id, *ORIGINALS[:2])
    assert grouped(installation) == [[1, 2], [3]]
    give_photos(installation, 3, *ORIGINALS[:2])
    assert grouped(installation) == [[1], [2], [3]]


@sqlite_only
def test_photos_on_many_live_adverts_of_one_portal_are_ignored(installation):
    for listing_id in store(installation, *(flat("a", n, price=1500 + 10 * n) for n in range(20))):
        give_photos(installation, listing_id, *ORIGINALS[:2])
    assert len(grouped(installation)) == 20


@asynccontextmanager
async def photo_server(installation):
    """Yields the server, and a function that does the photo work that is due."""
    async with Server() as server, open_client(installation, trusted=[server.url], delay=0) as client:

        async def fetch():
            with installation.db.write() as connection:
                photos.ask_for_photos(connection, installation, [1, 2])
            for source in "ab":
                await work_once(
                    installation, Stage("photos", partial(photos.fetch_photos, installation, client)), source
                )
            with installation.db.write() as connection:
                assign_properties(connection, installation, work.take_over(connection, "match", [1, 2]))

        yield server, fetch


async def test_a_few_photos_are_fetched_once_and_the_listing_is_matched_again(installation):
    async with photo_server(installation) as (server, fetch):
        for source, price in (("a", 1500), ("b", 1300)):
            urls = [server.on(f"/{source}/{n}.jpg", Reply(content)) for n, content in enumerate(ORIGINALS)]
            store(installation, flat(source, price=price, photos=urls))
        await fetch()
        await fetch()
    assert server.paths == [f"/{source}/{n}.jpg" for source in "ab" for n in range(3)]
    assert [len(row.hashes) for row in rows(installation, listing_photos)] == [48, 48]
    assert grouped(installation) == [[1, 2]]


@sqlite_only
async def test_a_photo_that_is_gone_huge_or_disallowed_is_passed_over(make_installation, clock):
    installation = make_installation(clock=clock, matching={"photos": 5})
    async with photo_server(installation) as (server, fetch):
        server.on("/robots.txt", "User-agent: *\nDisallow: /private")
        urls = [
            f"{server.url}/gone.jpg",
            server.on("/huge.jpg", Reply(ORIGINALS[1] + bytes(photos.MOST_BYTES))),
            server.on("/private.jpg", Reply(ORIGINALS[2])),
            server.on("/good.jpg", Reply(ORIGINALS[0])),
        ]
        store(installation, flat("a", photos=urls))
        await fetch()
    assert "/private.jpg" not in server.paths
    assert [row.hashes for row in rows(installation, listing_photos)] == [photo_hash(ORIGINALS[0])]


@sqlite_only
async def test_a_server_s_failure_leaves_the_work_to_be_tried_again(make_installation, clock):
    installation = make_installation(clock=clock, network={"retries": 0})
    async with photo_server(installation) as (server, fetch):
        store(installation, flat("a", photos=[server.on("/0.jpg", Reply(status=500))]))
        await fetch()
    assert rows(installation, listing_photos) == []
    assert [row.dead for row in rows(installation, work_rows, work_rows.c.kind == "photos")] == [False]


@sqlite_only
async def test_no_photos_are_fetched_for_an_imported_file(installation):
    async with photo_server(installation) as (server, fetch):
        store(installation, flat("a", photos=[server.on("/0.jpg", Reply(ORIGINALS[0]))]), via="file")
        await fetch()
    assert server.received == []
