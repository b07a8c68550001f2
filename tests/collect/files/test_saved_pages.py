"""Importing saved pages, archives and mail."""

import base64
import io
import json
import os
import quopri
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import brotli
import pytest
import zstandard
from hypothesis import given, settings
from hypothesis import strategies as st
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from doorstep.collect.files.importer import import_file
from doorstep.collect.files.options import File, ImportOptions, Placing
from doorstep.collect.files.saved_pages import import_saved, saved_in
from doorstep.extract.saved import read_saved_file, unpack
from doorstep.model import DoorstepError, Hints, UsageError
from doorstep.profiles import load_profiles
from doorstep.store.schema import all_tables
from doorstep.store.schema.collect import sources
from doorstep.store.schema.history import events, listings
from tests.support.feeds import KYERO
from tests.support.listings import history, rows
from tests.support.mail import alert, mail_card, message
from tests.support.marks import sqlite_only
from tests.support.needs import shared_data
from tests.support.portal import BLOCK_PAGE, crawl, detail_page, path_of, publish, search_page
from tests.support.refusals import refused_in_terminal

SITE = "https://www.portal.co.uk"
THEN = datetime(2026, 2, 1, 9, tzinfo=UTC)


def single_file(url, page):
    note = f"Page saved with SingleFile \n url: {url} \n saved date: Sun Feb 01 2026 10:00:00 GMT+0100 (CET)"
    return f"<!--\n {note}\n-->{page}".encode()


def mhtml(url, page):
    head = (
        f"From: <Saved by Blink>\nSnapshot-Content-Location: {url}\nDate: Sun, 1 Feb 2026 10:00:00 +0100\n"
        'MIME-Version: 1.0\nContent-Type: multipart/related;\n\ttype="text/html";\n\tboundary="b"\n\n'
        "--b\nContent-Type: text/html\nContent-Transfer-Encoding: quoted-printable\n\n"
    )
    return (head.encode() + quopri.encodestring(page.encode()) + b"\n--b--\n").replace(b"\n", b"\r\n")


def har(url, page):
    def entry(address, **content):
        request = {"url": address, "headers": [{"name": "Cookie", "value": "session=secret"}]}
        return {
            "startedDateTime": "2026-02-01T09:00:00.000Z",
            "request": request,
            "response": {"status": 200, "content": content},
        }

    entries = [
        entry(f"{SITE}/logo.png", mimeType="image/png", text="AAAA", encoding="base64"),
        entry(f"{SITE}/me", mimeType="application/json", text='{"token": "secret"}'),
        entry(url, mimeType="text/html", text=base64.b64encode(page.encode()).decode(), encoding="base64"),
    ]
    return json.dumps({"log": {"entries": entries}}).encode()


def warc(url, page, *, packed=True, encoding="identity", encode=bytes):
    written = io.BytesIO()
    writer, body = WARCWriter(written, gzip=packed), encode(page.encode())
    headers = [("Content-Type", "text/html; charset=utf-8"), ("Content-Encoding", encoding)]
    http = StatusAndHeaders("200 OK", headers, protocol="HTTP/1.1")
    dated = {"WARC-Date": "2026-02-01T09:00:00Z", "WARC-Record-ID": "<urn:uuid:1>"}
    writer.write_record(
        writer.create_warc_record(
            url, "response", io.BytesIO(body), len(body), http_headers=http, warc_headers_dict=dated
        )
    )
    return written.getvalue()


FORMATS = {"a.html": single_file, "a.mhtml": mhtml, "a.har": har, "a.warc.gz": warc}


@pytest.mark.parametrize(
    ("encoding", "encode"),
    [("br", brotli.compress), ("zstd", zstandard.compress), ("br", bytes), ("zstd", bytes)],
)
def test_a_warcs_compressed_bodies_are_unpacked(encoding, encode):
    page = "<!doctype html><h1>A flat</h1>" * 50
    [saved] = unpack("a.warc.gz", warc("https://portal.example/", page, encoding=encoding, encode=encode))
    assert saved.content.decode() == page


def everything(installation):
    return {table.name: rows(installation, table) for table in all_tables().sorted_tables}


@pytest.mark.parametrize("name", FORMATS)
def test_the_address_and_the_date_come_from_the_file(installation, name):
    file = File(name, FORMATS[name](f"{SITE}/search", search_page([1, 2, 3])))
    assert import_saved(installation, [file]).sources == {"portal.co.uk"}
    assert [
        (one.url, one.price, one.currency, one.first_seen_at) for one in rows(installation, listings)
    ] == [(SITE + path_of(n), 1500, "GBP", THEN) for n in (1, 2, 3)]
    assert all(event.silent for event in rows(installation, events))
    assert not any(b"secret" in installation.raw.get(one.name.stem) for one in installation.raw.files())
    before = everything(installation)
    assert import_saved(installation, [file]).counts["already"] == 1
    assert everything(installation) == before


@sqlite_only
@pytest.mark.parametrize("notice", ["", "<p>Let agreed</p>", "<p>This property has been let.</p>"])
async def test_an_old_page_never_overwrites_what_was_crawled_since(installation, server, notice):
    await crawl(installation, publish(server, [1, 2, 3]))
    old = File("a.mhtml", mhtml(server.url + path_of(1), detail_page(1, price=1900, notice=notice)))
    import_saved(installation, [old])
    if "has been let" not in notice:  # a series takes only pages with listings
        import_file(installation, old, Placing(source=rows(installation, sources)[0].name))
    flat = rows(installation, listings)[0]
    assert (flat.price, flat.status, flat.availability, flat.last_seen_at) == (
        1500,
        "active",
        None,
        installation.now(),
    )


@sqlite_only
def test_a_plain_page_is_as_old_as_its_file_and_a_copy_is_no_newer(installation, tmp_path):
    def saved(name, price, days_ago):
        path = tmp_path / name
        path.write_text(detail_page(1, price), "utf-8")
        os.utime(path, ((installation.now() - timedelta(days=days_ago)).timestamp(),) * 2)
        import_saved(installation, [File(name, path, ImportOptions(url=SITE + path_of(1)))])

    saved("first.html", 1600, 9)
    saved("latest.html", 1500, 2)
    saved("between.html", 1550, 5)
    saved("copy of first.html", 1600, 0)
    assert history(installation) == [("listed", None, 1600), ("price_changed", 1600, 1500)]


@sqlite_only
def test_a_listings_own_page_removes_it_in_whichever_order_they_are_read(installation):
    gone = File("gone.html", b"<h1>This property has been let.</h1>", ImportOptions(url=SITE + path_of(1)))
    import_saved(installation, [gone, File("a.har", har(f"{SITE}/search", search_page([1, 2, 3])))])
    assert [one.status for one in rows(installation, listings)] == ["removed", "active", "active"]


@sqlite_only
def test_without_an_address_only_whole_links_are_believed(installation):
    relative = search_page([1, 2, 3]).encode()
    whole = relative.replace(b'href="/', f'href="{SITE}/'.encode())
    files = [
        File("relative.html", relative),
        File("block.html", BLOCK_PAGE.encode()),
        File("whole.html", whole),
    ]
    taken = import_saved(installation, [*files, File("cut.har", b'{"log": {"entries": [')])
    assert [(one.name, one.kind) for one in taken.remarks] == [
        *(("relative.html", "unreadable"), ("block.html", "blocked"), ("cut.har", "unreadable")),
    ]
    assert (taken.sources, taken.counts["new"]) == ({"portal.co.uk"}, 3)
    with refused_in_terminal(UsageError, "--url"):
        read_saved_file("relative.html", relative, None, Hints(), None)


@sqlite_only
def test_an_mbox_and_a_copy_of_one_of_its_messages(installation):
    properties = alert(mail_card(SITE + path_of(1)), date=THEN)
    box = b"".join(
        b"From me Sun Feb  1 09:00:00 2026\n%s\n" % one for one in (message(text="Hello"), properties)
    )
    taken = import_saved(
        installation, [File("Inbox", box), File("copy.eml", b"X-Folder: other\n" + properties)]
    )
    assert [taken.counts[name] for name in ("pages", "other_mail", "already")] == [1, 1, 1]
    assert [one.first_seen_at for one in rows(installation, listings)] == [THEN]
    assert len(list(installation.raw.files())) == 1


@sqlite_only
def test_a_listing_file_with_no_address_goes_under_its_name(installation):
    taken = import_saved(installation, [File("costa.xml", KYERO.encode())])
    assert (taken.sources, taken.counts["rejects"]) == ({"agency.example", "costa"}, 1)


def test_a_folder_gives_its_pages_but_not_their_frames_nor_its_tables(tmp_path):
    for name in ("Flat.html", "Flat_files/frame.html", "more/B.MHTML", "index.csv", ".hidden.html"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    wanted, others = saved_in(tmp_path)
    assert (sorted(one.name for one in wanted), [one.name for one in others]) == (
        ["B.MHTML", "Flat.html"],
        ["index.csv"],
    )


@pytest.mark.parametrize("packed", [True, False])
def test_a_warc_that_is_cut_short_gives_no_half_page(packed):
    whole = warc(f"{SITE}/search", search_page(range(30)), packed=packed)
    with pytest.raises(DoorstepError, match="cut short"):
        list(unpack("a.warc.gz" if packed else "a.warc", whole[:-60]))


@settings(max_examples=200)
@given(st.sampled_from(list(FORMATS)), st.floats(0, 1), st.binary(max_size=6), st.integers(0, 40))
def test_a_damaged_file_is_unpacked_or_refused(name, where, noise, lost):
    whole = FORMATS[name](f"{SITE}/search", search_page([1]))
    cut = int(where * len(whole))
    with suppress(DoorstepError):
        for saved in unpack(name, whole[:cut] + noise + whole[cut + lost :]):
            assert saved.url is None or saved.url.lower().startswith("http")
            assert saved.at is None or saved.at.tzinfo


@sqlite_only
def test_the_real_pages_store_what_parse_reads_and_nothing_the_second_time(installation, doorstep):
    folder, read = shared_data("pages"), set()
    for path in folder.rglob("*.html"):
        with suppress(UsageError):
            page = read_saved_file(path.name, path, None, Hints(), load_profiles())
            read |= {(one.source, one.external_id) for one in page.listings}
    said = doorstep("import", folder).stdout.splitlines()
    names = {one.id: one.name for one in rows(installation, sources)}
    assert {(names[one.source_id], one.external_id) for one in rows(installation, listings)} == read != set()
    labels = map(json.loads, (folder / "pages.jsonl").read_text("utf-8").splitlines())
    assert {line.split()[1] for line in said if line.startswith("blocked: ")} == {
        label["file"] for label in labels if label["kind"] == "blocked"
    }
    before = everything(installation)
    assert "Nothing changed." in doorstep("import", folder).stdout
    assert everything(installation) == before


@pytest.mark.parametrize("folder", ["Flats_files", "Flats%20to%20rent-Dateien"])
def test_the_copies_of_photos_beside_a_saved_page_are_not_the_portals(folder):
    cards = "".join(
        f'<li><a href="{SITE}/to-rent/{1000000 + n}"><img src="{photo}">'
        "<h2>2 bed flat</h2></a><p>£1,500 pcm</li>"
        for n, photo in enumerate([f"./{folder}/a.jpg", f"{SITE}/photos/b.jpg", f"./{folder}/c.jpg"])
    )
    saved = f"<!-- saved from url=(0032){SITE}/to-rent --><ul>{cards}</ul>".encode()
    page = read_saved_file("Flats to rent.html", saved, None, Hints(), None)
    assert [one.photos for one in page.listings] == [[], [f"{SITE}/photos/b.jpg"], []]


def test_an_archives_other_responses_are_counted_and_its_block_page_is_named(installation):
    archive = json.loads(har(f"{SITE}/to-rent", BLOCK_PAGE))
    archive["log"]["entries"] += [archive["log"]["entries"][1]] * 20
    taken = import_saved(installation, [File("visit.har", json.dumps(archive).encode(), ImportOptions())])
    assert [one.kind for one in taken.remarks] == ["blocked", "unreadable"]
    assert taken.remarks[1].why == "21 of its responses show no listing"
