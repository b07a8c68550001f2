"""An alert waits for the advert's page where its search depends on it, and only while the page may come."""

from datetime import timedelta

import pytest

from doorstep.alerts.page_wait import LOOK_AGAIN, PATIENCE, page_wait_stage
from doorstep.alerts.planner import alert_stage
from doorstep.store import work
from doorstep.store.schema.alerts import deliveries, searches
from doorstep.store.schema.work import work as work_rows
from tests.support.alerting import NOWHERE, run_due, see, subscribe
from tests.support.listings import make_listing, rows

UNREAD = ["the advert's full text"]


async def told(installation, clock, after=LOOK_AGAIN):
    clock.advance(seconds=after.total_seconds())
    await run_due(installation, [alert_stage(installation), page_wait_stage(installation)])
    names = {row.id: row.name for row in rows(installation, searches)}
    return [(names[row.search_id], row.unknown) for row in rows(installation, deliveries)]


def card(installation, **values):
    return see(installation, make_listing(**values), details_follow=True, then_plan=False)


def page(installation, **values):
    listing_id = see(installation, make_listing(**values), via="detail", then_plan=False)
    with installation.db.write() as connection:
        work.take_over(connection, "detail", [listing_id])


@pytest.mark.parametrize(
    ("filters", "against", "in_favour"),
    [
        (
            {"without_words": ["studenten"]},
            {"description": "Alleen voor studenten."},
            {"description": "Ruim."},
        ),
        ({"without_features": ["temporary"]}, {"features": {"temporary": True}}, {}),
        ({"min_bedrooms": 2}, {"bedrooms": 1}, {"bedrooms": 2}),
    ],
    ids=["a word", "a restriction", "a value"],
)
async def test_the_page_decides_what_the_card_does_not(installation, clock, filters, against, in_favour):
    subscribe(installation, f"{NOWHERE}/1", name="choosy", filters=filters)
    subscribe(installation, f"{NOWHERE}/2", name="by price", filters={"max_price": 1600})
    for number in (1, 2):
        card(installation, external_id=number)
    by_the_card = [("by price", [])] * 2
    assert await told(installation, clock) == by_the_card
    assert await told(installation, clock, timedelta(minutes=2)) == by_the_card
    page(installation, external_id=1, **against)
    page(installation, external_id=2, **in_favour)
    assert await told(installation, clock, timedelta()) == [*by_the_card, ("choosy", [])]
    assert rows(installation, work_rows, work_rows.c.kind == "page_wait") == []


@pytest.mark.parametrize("how", ["stays in the queue", "keeps failing", "is refused", "is put off for hours"])
async def test_an_alert_says_so_if_the_page_never_comes(installation, clock, how):
    subscribe(installation, filters={"without_words": ["studenten"]})
    card(installation)
    assert await told(installation, clock) == []
    its_page = work_rows.c.kind == "detail"
    with installation.db.write() as connection:
        if how == "is refused":
            connection.execute(work_rows.delete().where(its_page))
        elif how != "stays in the queue":
            later = {"due_at": installation.now() + timedelta(hours=3)}
            connection.execute(
                work_rows.update().where(its_page).values({"attempts": 2} if "fail" in how else later)
            )
    assert await told(installation, clock, PATIENCE if how == "stays in the queue" else LOOK_AGAIN) == [
        ("mine", UNREAD)
    ]


async def test_a_swap_is_sent_only_to_those_who_ask(installation, clock):
    subscribe(installation, f"{NOWHERE}/1", name="homes")
    subscribe(installation, f"{NOWHERE}/2", name="swaps", filters={"features": ["swap"]})
    card(installation, features={"swap": True})
    assert await told(installation, clock) == [("swaps", [])]
