"""An erasure holds through the extension, the marketplace's gate and a mailbox."""

import pytest

from doorstep.erase.apply import erase
from doorstep.erase.find import find_listing, find_person
from doorstep.store.schema.history import listings
from tests.collect.mail.test_mailbox import about, follow, read_once
from tests.erase.test_erase import holders, ids
from tests.extension.test_visits import Browser
from tests.submissions.test_gate import ELSEWHERE, FLAT, integration, outcome
from tests.support.api import NO_LIMITS, open_site, refusal
from tests.support.board import Board
from tests.support.listings import rows
from tests.support.mail import dovecot
from tests.support.marks import sqlite_only

pytestmark = sqlite_only


@pytest.fixture
def installation(make_installation, server):
    return make_installation(
        web=NO_LIMITS, network={"delay": 0, "allow_private": [f"127.0.0.1:{server.port}"]}
    )


@pytest.fixture
async def site(installation):
    async with open_site(installation) as opened:
        yield opened


async def test_opening_an_erased_advert_does_not_store_it_again(installation, site, server, clock):
    board = Board(installation, server, clock).fill(4)
    ada, flat = Browser(site, board, "contributor"), board.flats[0]
    await ada.results()
    await ada.advert(flat)
    assert holders(installation, flat.address)

    erase(installation, find_listing(installation, ada.url_of(flat)))
    assert len((await ada.results())["cards"]) >= 3
    assert (await ada.advert(flat))["summary"] == "Doorstep doesn't know this advert."
    assert (len(board.stored), holders(installation, flat.address)) == (3, [])


async def test_an_erased_advertiser_leaves_no_submission_and_can_send_none(installation, site):
    market, name = integration(site), "Zoë Quillfeather"
    assert (await outcome(site, market, "live", agent=name))["status"] == "approved"
    assert (await outcome(site, market, "twin", agent=name))["status"] == "duplicate"
    assert (await outcome(site, market, "copy"))["status"] == "duplicate"

    erase(installation, find_person(installation, name))
    assert (ids(installation), holders(installation, "Quillfeather")) == ([], [])
    again = await market.post("/submissions", json=FLAT | {"external_id": "new", "agent": name})
    assert "erased" in refusal(again, 422)
    mention = await outcome(site, market, "other", ELSEWHERE, description=f"Ask for {name}.")
    assert (mention["status"], holders(installation, "Quillfeather")) == ("approved", [])
    assert (await market.get("/submissions")).status_code == 200


async def test_an_erased_advert_goes_with_its_mail_and_stays_out_of_the_next(installation):
    with dovecot() as imap:
        imap.deliver(about(1, 2))
        mailbox = await follow(installation, imap.url)
        await read_once(installation, mailbox)
        assert holders(installation, "Number 1 Road")

        erase(installation, find_listing(installation, rows(installation, listings)[0].url))
        imap.deliver(about(1, 3))
        await read_once(installation, mailbox)
    assert (len(ids(installation)), holders(installation, "Number 1 Road")) == (2, [])
