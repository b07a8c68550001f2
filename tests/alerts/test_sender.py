"""Retries, backlogs, quiet hours and failures, whatever the channel."""

import asyncio
from datetime import time, timedelta
from functools import partial

from doorstep.alerts import outbox
from doorstep.alerts.deliveries import delivery_page, retry_deliveries
from doorstep.alerts.destinations import add_destination, add_terminal, list_destinations
from doorstep.alerts.searches import save_search, set_time_zone
from doorstep.alerts.sender import prepare_printing
from doorstep.alerts.timing import Timing
from doorstep.jobs.pipeline import alert_stages, open_collector
from doorstep.jobs.runner import run_stages
from doorstep.search.filters import Filters
from doorstep.stage import Stage
from doorstep.store import work
from doorstep.store.schema.alerts import deliveries
from doorstep.store.schema.work import work as work_rows
from tests.support.alerting import operator, run_due, see, send_due, subscribe, take_down
from tests.support.listings import make_listing, rows
from tests.support.server import Reply
from tests.support.telegram import TOKEN

CHAT = f"tgram://{TOKEN}/42"


def statuses(installation):
    return [row.status for row in rows(installation, deliveries)]


def worth_waiting(installation):
    with installation.db.read() as connection:
        return outbox.deliveries_due_soon(connection, installation.now())


async def test_the_first_retries_come_within_seconds_under_one_id(installation, clock, receiver):
    subscribe(installation, receiver.on("/hook", Reply(status=500), Reply(status=404), "thanks"))
    see(installation, make_listing())
    for seconds, requests in ((0, 1), (0.5, 1), (0.5, 2), (2, 3), (3600, 3)):
        clock.advance(seconds=seconds)
        await send_due(installation)
        assert len(receiver.received) == requests
    assert len({request.json["id"] for request in receiver.received}) == 1
    assert (
        statuses(installation),
        rows(installation, work_rows, work_rows.c.kind.startswith("deliver")),
    ) == (["sent"], [])


async def test_exhausted_deliveries_are_listed_and_can_be_retried(make_sender, clock, receiver):
    installation = make_sender(attempts=2)
    owner = subscribe(
        installation, receiver.on("/secret-path", Reply(status=500), Reply(status=500), "ok")
    ).owner_id
    see(installation, make_listing(title="Canal flat"))
    for _ in range(3):
        await send_due(installation)
        clock.advance(hours=1)
    with installation.db.write() as connection:
        [failed] = delivery_page(connection, owner, installation.now(), status="failed").items
        assert (failed.about, failed.attempts, failed.error) == ("Canal flat", 2, "The webhook answered 500.")
        assert retry_deliveries(connection, owner, installation.now()) == 1
    await send_due(installation)
    assert statuses(installation) == ["sent"]


async def test_a_dead_service_is_neither_hammered_nor_waited_for(installation, clock, receiver):
    receiver.interfere = lambda: Reply(status=502)
    subscribe(installation, receiver.url)
    see(installation, *(make_listing(n) for n in range(20)))
    assert worth_waiting(installation)
    await send_due(installation)
    assert len(receiver.received) == 3
    assert not worth_waiting(installation)
    receiver.interfere = lambda: None
    clock.advance(seconds=2)
    await send_due(installation)
    assert len({body["url"] for body in receiver.bodies}) == len(receiver.bodies) == 20


async def test_a_stalled_mail_server_does_not_delay_telegram(sender, mail, telegram):
    mail.answering.clear()
    subscribe(sender, mail.url(*(f"{n}@example.com" for n in range(6))), CHAT)
    see(sender, make_listing())
    sending = asyncio.create_task(send_due(sender))
    while not telegram.posted:
        await asyncio.sleep(0.01)
    assert mail.received == [] and not any(row.error for row in rows(sender, deliveries))
    mail.answering.set()
    await sending
    assert len(mail.received) == 6


async def test_a_stop_in_the_middle_of_a_send_does_not_repeat_it(sender, receiver):
    heard, answering = asyncio.Event(), asyncio.Event()

    async def slowly(request):
        heard.set()
        await answering.wait()
        return Reply(status=204)

    subscribe(sender, receiver.on("/slow", slowly))
    see(sender, make_listing())
    async with open_collector(sender) as collector:
        running = asyncio.create_task(run_stages(sender, alert_stages(collector)))
        await heard.wait()
        running.cancel()
        await asyncio.sleep(0.05)
        answering.set()
        await asyncio.wait([running])
    assert (running.cancelled(), statuses(sender)) == (True, ["sent"])


async def test_a_service_that_never_answers_is_given_up_on_and_tried_again(make_sender, mail):
    installation = make_sender(timeout="0.05s")
    mail.answering.clear()
    subscribe(installation, mail.url("a@example.com"))
    see(installation, make_listing())
    await send_due(installation)
    assert [(row.status, row.error) for row in rows(installation, deliveries)] == [
        ("pending", "The service did not answer in time.")
    ]


async def test_a_backlog_becomes_digests(sender, clock, telegram):
    subscribe(sender, CHAT)
    see(sender, *(make_listing(n) for n in range(18)))
    for _ in range(3):
        await send_due(sender)
        clock.advance(seconds=1)
    assert [len(post.links) for post in telegram.posted] == [10, 8]
    assert telegram.posted[0].text.startswith("10 alerts")
    assert len({link for post in telegram.posted for link in post.links}) == 18


async def test_a_daily_digest_waits_for_its_hour_and_holds_up_nothing_else(sender, clock, telegram):
    search = subscribe(sender, CHAT, filters={"min_price": 1000}, timing=Timing(digest_at=time(8)))
    subscribe(sender, CHAT, name="bargains", filters={"max_price": 999})
    with sender.db.write() as connection:
        set_time_zone(connection, search.owner_id, "africa/lagos", sender.now())
    take_down(sender, see(sender, make_listing(1), make_listing(2), make_listing(4)))
    assert not worth_waiting(sender)
    see(sender, make_listing(3, 800))
    for hours, posts in ((0, 1), (18.9, 1), (0.1, 2)):
        clock.advance(hours=hours)
        await send_due(sender)
        assert len(telegram.posted) == posts
    assert telegram.posted[1].text.startswith("2 alerts")
    assert make_listing(1).url not in telegram.posted[1].links


async def test_an_alert_that_is_late_still_keeps_quiet_hours(sender, clock, telegram):
    search = subscribe(sender, CHAT, timing=Timing(None, time(22), time(7)))
    with sender.db.write() as connection:
        set_time_zone(connection, search.owner_id, "UTC", sender.now())
    see(sender, make_listing())
    for hours, posts in ((12, 0), (7, 1)):
        clock.advance(hours=hours)
        await send_due(sender)
        assert len(telegram.posted) == posts


async def test_a_permanent_failure_disables_the_destination_and_tells_its_owner(
    sender, clock, telegram, receiver
):
    telegram.blocked.add("42")
    owner = subscribe(sender, CHAT, receiver.url).owner_id
    for number in (1, 2):
        see(sender, make_listing(number))
        await send_due(sender)
    assert len(telegram.received) == 1
    [told] = [body["text"] for body in receiver.bodies if body["type"] == "notice"]
    assert "Telegram chat 42 have stopped" in told and "blocked" in told
    telegram.blocked.clear()
    with sender.db.write() as connection:
        assert [one.status for one in list_destinations(connection, owner)] == ["disabled", "active"]
        assert retry_deliveries(connection, owner, sender.now()) == 2
    for _ in range(2):
        await send_due(sender)
        clock.advance(seconds=1)
    assert len(telegram.posted) == 2


async def test_what_a_crash_left_unsent_goes_within_twenty_seconds(installation, clock, receiver):
    subscribe(installation, receiver.url)
    see(installation, make_listing())
    with installation.db.write() as connection:
        assert work.claim(
            connection,
            outbox.DELIVER,
            installation.now(),
            installation.settings.schedule.lease,
            lane="webhook",
        )
    await send_due(installation)
    assert receiver.bodies == []
    clock.time += timedelta(seconds=18)
    await send_due(installation)
    assert len(receiver.bodies) == 1


async def test_two_processes_send_each_alert_once(installation, make_installation, clock, receiver):
    subscribe(installation, f"{receiver.url}/a", f"{receiver.url}/b")
    see(installation, *(make_listing(n) for n in range(8)))
    await asyncio.gather(send_due(installation), send_due(make_installation(clock=clock)))
    assert len({body["id"] for body in receiver.bodies}) == len(receiver.bodies) == 16


async def test_notices_go_only_where_they_were_asked_for(installation, receiver):
    owner = subscribe(installation, f"{receiver.url}/homes").owner_id
    with installation.db.write() as connection:
        add_destination(
            connection, owner, f"{receiver.url}/ops", installation.now(), trusted=True, notices=True
        )
        outbox.notify_operator(connection, "portal is blocked\nsince noon", installation.now())
    await send_due(installation)
    assert [(path, body["text"]) for path, body in receiver.taken] == [
        ("/ops", "Doorstep: portal is blocked\nsince noon")
    ]


async def test_only_its_own_watch_prints_a_terminals_alerts(installation):
    owner, printed = operator(installation), []
    with installation.db.write() as connection:
        terminals = {
            name: add_terminal(connection, owner, name, installation.now()) for name in ("one", "two")
        }
        for name, terminal in terminals.items():
            save_search(connection, owner, name, Filters(), [terminal], now=installation.now())
    see(installation, *(make_listing(n) for n in range(7)))
    await send_due(installation)
    assert not worth_waiting(installation)
    for _ in range(2):
        stage = Stage(
            outbox.print_kind(terminals["one"]), partial(prepare_printing, installation, printed.append)
        )
        await run_due(installation, [stage])
    assert [message.links[0].url for message in printed] == [make_listing(n).url for n in range(7)]
    assert statuses(installation).count("pending") == 7
