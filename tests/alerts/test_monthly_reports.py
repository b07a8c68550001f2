"""The clock starts on 2 March 2026."""

import asyncio
from base64 import b64decode

import pytest

from doorstep.alerts.destinations import add_destination, pause_destination
from doorstep.alerts.monthly_reports import owe_due_reports, reports_stage, send_monthly, stop_monthly
from doorstep.alerts.outbox import notify
from doorstep.market import update_market
from doorstep.model import UsageError
from tests.support.alerting import member, operator, run_due, send_due
from tests.support.discord import HOOK_TOKEN
from tests.support.files import load_rows, match_all, row
from tests.support.marks import sqlite_only
from tests.support.telegram import TOKEN


def dump(installation, rent):
    homes = [row(str(n), rent + 10 * n, country="NL", city="Amsterdam") for n in range(7)]
    load_rows(installation, homes, as_of=installation.now(), complete=True)
    match_all(installation)
    update_market(installation)


def ask(installation, *urls):
    owner = operator(installation)
    with installation.db.write() as connection:
        ids = [
            n
            for url in urls
            for n in add_destination(connection, owner, url, installation.now(), trusted=True)
        ]
        send_monthly(connection, owner, "nl/amsterdam", ids, installation.now())
    return ids


async def a_turn(installation):
    await run_due(installation, [reports_stage(installation)])
    await send_due(installation)


async def test_a_report_goes_at_once_and_then_once_a_month(sender, clock, receiver):
    dump(sender, 1000)
    for _ in range(2):
        ask(sender, receiver.url)
        await a_turn(sender)
    clock.advance(days=20)
    dump(sender, 1500)
    await a_turn(sender)
    assert len(receiver.bodies) == 1

    clock.advance(days=11)
    dump(sender, 3000)  # April's, which March's report must not show
    for days in (0, 1, 30):
        clock.advance(days=days)
        await a_turn(sender)
    assert [(body["type"], body["report"]["name"]) for body in receiver.bodies] == [
        ("report", f"amsterdam-2026-{month}-01.html") for month in ("03", "03", "04")
    ]
    for body, median in zip(receiver.bodies, ("1.030", "1.530", "3.030"), strict=True):
        assert (
            f"Median rent: € {median}" in body["text"] and f"<b>€\xa0{median}</b>" in body["report"]["html"]
        )

    clock.advance(days=31)
    await a_turn(sender)
    assert receiver.bodies[-1]["text"].startswith("Doorstep: No report on Amsterdam for May 2026")
    owner = operator(sender)
    with sender.db.write() as connection:
        assert stop_monthly(connection, owner, "nl/amsterdam") == 1
    clock.advance(days=31)
    await a_turn(sender)
    assert len(receiver.bodies) == 4


@sqlite_only
async def test_each_channel_gets_the_page_as_a_file(sender, clock, mail, telegram, discord, receiver):
    dump(sender, 1000)
    through_apprise = receiver.url.replace("http", "json")
    ids = ask(
        sender,
        mail.url("ada@example.com"),
        f"tgram://{TOKEN}/7",
        f"discord://5/{HOOK_TOKEN}",
        through_apprise,
    )
    with sender.db.write() as connection:
        notify(connection, ids[:1], "Before", clock())
    owe_due_reports(sender)
    with sender.db.write() as connection:
        notify(connection, ids[:1], "After", clock())
    clock.advance(hours=1)  # so late that they would go as one digest
    await send_due(sender)

    title = "Doorstep: The market in Amsterdam, March 2026"
    assert [message["Subject"] for _, message in mail.received] == [
        "Doorstep: Before",
        title,
        "Doorstep: After",
    ]
    [attached], [relayed] = mail.received[1][1].iter_attachments(), receiver.bodies[0]["attachments"]
    files = [
        (attached.get_filename(), attached.get_content()),
        telegram.posted[0].document,
        *discord.files,
        (relayed["filename"], b64decode(relayed["base64"]).decode()),
    ]
    assert [name for name, _ in files] == ["amsterdam-2026-03-01.html"] * 4
    assert all("<b>€\xa01.030</b>" in html for _, html in files)
    assert telegram.posted[0].text.startswith(title) and discord.posted[0].embeds[0]["title"] == title


@sqlite_only
async def test_only_its_owner_sends_to_a_destination_and_a_paused_one_gets_nothing(sender, clock, receiver):
    dump(sender, 1000)
    ids, owner, stranger = ask(sender, receiver.url), operator(sender), member(sender)
    with sender.db.write() as connection:
        with pytest.raises(UsageError, match="no destination"):
            send_monthly(connection, stranger, "nl/amsterdam", ids, clock())
        with pytest.raises(UsageError, match="nothing to report"):
            send_monthly(connection, owner, "nl/utrecht", ids, clock())
        assert stop_monthly(connection, stranger, "nl/amsterdam", ids[0]) == 0
        pause_destination(connection, owner, ids[0])
    await a_turn(sender)
    assert receiver.bodies == []


@sqlite_only
async def test_the_command_sends_lists_and_stops(sender, doorstep, receiver):
    async def report(*words, **options):
        return await asyncio.to_thread(doorstep, "report", *words, **options)

    dump(sender, 1000)
    await report("--place", "amsterdam", "--monthly", receiver.url)
    assert [body["type"] for body in receiver.bodies] == ["report"]
    assert "Webhook at 127.0.0.1" in (await report("--list")).stdout
    await report("--place", "amsterdam", "--stop")
    assert "No report on amsterdam" in (await report("--place", "amsterdam", "--stop", status=2)).stderr
