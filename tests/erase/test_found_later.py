"""An advert goes, and stays out, once its own page shows that it is an erased person's."""

import pytest

from doorstep.collect.files.options import File, ImportOptions
from doorstep.collect.files.saved_pages import import_saved
from doorstep.erase.apply import erase
from doorstep.erase.find import find_person
from doorstep.jobs.pipeline import settle
from doorstep.store.erasures import lift_erasure
from tests.erase.test_erase import holders
from tests.extension.test_visits import Browser
from tests.support.api import NO_LIMITS, open_site
from tests.support.board import Board, Flat
from tests.support.marks import sqlite_only

NAME = "Zoë Quillfeather"
BYLINE = f"<dl><dt>Agent</dt><dd>{NAME}</dd></dl>"


@pytest.fixture
def installation(make_installation, server):
    network = {"delay": 0, "retries": 0, "allow_private": [f"127.0.0.1:{server.port}"]}
    return make_installation(web=NO_LIMITS, network=network)


@pytest.fixture
async def board(installation, server, clock):
    """Three adverts are stored, the name is erased, and then hers appears."""
    board = Board(installation, server, clock).fill(3)
    await board.crawl(details=True)
    board.erasure = erase(installation, find_person(installation, NAME))
    board.flats.insert(0, Flat(7, page_note=BYLINE))
    return board


def traces(board):
    return len(board.stored) - 3, holders(board.installation, "10 Hazel Road")


async def test_it_goes_unannounced_and_stays_out_until_the_erasure_is_lifted(installation, board):
    for _ in range(2):
        await board.crawl(details=True)
        assert (traces(board), board.alerts) == ((0, []), [])
    assert holders(installation, "Quillfeather") == []
    assert holders(installation, board.flats[1].address)

    await installation.writing(lift_erasure, board.erasure)
    await board.crawl(details=True)
    assert board.stored[-1].agent == NAME


@sqlite_only
@pytest.mark.parametrize("way", ["check", "saved page", "visit"])
async def test_any_sight_of_its_page_takes_a_stored_entry_away(installation, board, way):
    await board.crawl()
    assert len(board.stored) == 4
    if way == "check":
        await board.check()
    elif way == "saved page":
        save_page(board)
    else:
        async with open_site(installation) as site:
            await Browser(site, board, "contributor").advert(board.flats[0])
    await settle(installation)
    assert traces(board) == (0, [])
    await board.crawl()
    assert traces(board) == (0, [])


@sqlite_only
async def test_a_page_that_comes_first_keeps_the_entry_out(board):
    save_page(board)
    await board.crawl()
    assert (traces(board), board.alerts) == ((0, []), [])


@sqlite_only
async def test_an_advert_that_only_mentions_the_name_stays(board):
    board.flats[0].page_note = f"<h2>Description</h2><p>A bright flat that {NAME} has decorated.</p>"
    await board.crawl(details=True)
    assert (len(board.stored), holders(board.installation, "Quillfeather")) == (4, [])


def save_page(board):
    flat = board.flats[0]
    options = ImportOptions(url=board.server.url + board.link(flat))
    import_saved(
        board.installation, [File("saved.html", board.page_of(flat).encode(), options)], board.clock()
    )
