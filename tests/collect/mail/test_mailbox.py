"""From an e-mail on a real IMAP server to an alert."""

import asyncio
import logging
import subprocess
from contextlib import asynccontextmanager
from datetime import timedelta

import pytest

from doorstep.collect.mail.imap import MailboxRefused, open_folder, read_mailbox_url
from doorstep.collect.mail.mailboxes import add_mailbox, find_mailboxes, update_mailbox
from doorstep.jobs.mail import follow_mailbox, mailbox_stage
from doorstep.jobs.pipeline import open_collector
from doorstep.jobs.server import keep_serving
from doorstep.model import UsageError
from doorstep.net import Unreachable
from doorstep.normalise import external_id_of
from doorstep.stage import work_now
from doorstep.store.schema.alerts import searches
from doorstep.store.schema.collect import documents, mailboxes, runs, sources
from doorstep.store.schema.history import events, listings
from tests.support.alerting import subscribe
from tests.support.api import NO_LIMITS, open_site
from tests.support.listings import make_listing, rows, store
from tests.support.mail import PASSWORD, USER, alert, counted, mail_card, message
from tests.support.marks import sqlite_only
from tests.support.pages import Visitor
from tests.support.portal import QUICK, crawl, path_of, publish
from tests.support.server import Server, redirect
from tests.support.transport import local_transport
from tests.support.waiting import eventually
from tests.support.webhooks import Receiver

PORTAL = "https://www.portal.co.uk"
HOUR = timedelta(hours=1)


@pytest.fixture
def installation(make_installation):
    return make_installation(**QUICK)


def about(*numbers):
    return alert(*(mail_card(counted(f"{PORTAL}{path_of(n)}?utm_source=mail"), n) for n in numbers))


async def follow(installation, url, password=PASSWORD):
    return await follow_mailbox(
        installation, read_mailbox_url(url)[0], password, HOUR, details=True, country=None
    )


async def read_once(installation, mailbox, transport=None):
    async with open_collector(installation, transport=transport or local_transport({})) as collector:
        await work_now(installation, mailbox_stage(collector, listen=False), mailbox.id, str(mailbox.id))


@asynccontextmanager
async def serving(installation, transport):
    async with open_collector(installation, transport=transport) as collector:
        task = asyncio.create_task(keep_serving(collector))
        try:
            yield
        finally:
            task.cancel()
            await asyncio.gather(task, return_exceptions=True)


async def test_new_mail_alerts_once_also_after_a_dropped_connection_and_a_crawl(installation, imap, server):
    transport = local_transport({"www.portal.co.uk": server.url})
    publish(server, [7, 8, 9])
    await crawl(installation, f"{PORTAL}/search", transport=transport)
    publish(server, [1, 2, 3, 4, 7, 8, 9])
    imap.deliver(about(1))
    await follow(installation, imap.url)
    async with Receiver() as hook:
        subscribe(installation, hook.url)
        async with serving(installation, transport):
            await eventually(lambda: _is_primed(installation))
            imap.deliver(about(2))
            await eventually(lambda: hook.bodies)
            imap.drop_connections()
            imap.deliver(about(2, 3))
            await eventually(lambda: len(hook.bodies) == 2)
        await crawl(installation, f"{PORTAL}/search", transport=transport)
    told = [[n for n in range(1, 10) if path_of(n) in str(body)] for body in hook.bodies]
    assert sorted(told) == [[1], [2], [3], [4]]  # the first reading was silent, so the crawl tells of 1
    assert len(rows(installation, listings)) == 7
    assert imap.unseen() == 3


def _is_primed(installation):
    with installation.db.read() as connection:
        return find_mailboxes(connection)[0].primed_at


@sqlite_only
async def test_a_message_is_read_once_and_other_mail_is_never_stored(installation, imap):
    properties = about(1, 2)
    for content in (
        message(text="Dinner at eight? It's £20 https://pub.example/menu/1234567"),
        properties,
        properties,
    ):
        imap.deliver(content)
    mailbox = await follow(installation, imap.url)
    await read_once(installation, mailbox)
    await installation.writing(
        update_mailbox, mailbox, uid_validity=1
    )  # as when a provider rebuilds a folder
    await read_once(installation, mailbox)
    assert [one.role for one in rows(installation, documents)] == ["mail"]
    assert len(list(installation.raw.files())) == 1
    assert [one.silent for one in rows(installation, events)] == [True, True]


@sqlite_only
async def test_old_mail_that_is_moved_into_the_folder_is_no_news(installation, imap):
    mailbox = await follow(installation, imap.url)
    await read_once(installation, mailbox)
    imap.deliver(about(1), received=installation.now() - timedelta(days=3))
    imap.deliver(about(2))
    await read_once(installation, mailbox)
    assert [one.silent for one in rows(installation, events)] == [True, False]


@sqlite_only
async def test_a_hidden_link_is_asked_of_its_counter_but_never_of_a_private_address(
    installation, imap, server
):
    server.on("/ls/click?upn=one", redirect(f"{PORTAL}{path_of(1)}?utm_medium=mail"))
    hidden, private = "https://links.portal.co.uk/ls/click?upn=one", f"{server.url}/ls/click?upn=two"
    imap.deliver(alert(mail_card(hidden, 1), mail_card(private, 2)))
    await read_once(
        installation,
        await follow(installation, imap.url),
        local_transport({"links.portal.co.uk": server.url}),
    )
    resolved, unresolved = rows(installation, listings)
    assert (resolved.external_id, resolved.url) == ("1000001", PORTAL + path_of(1))
    assert unresolved.external_id.startswith("mail-")
    assert server.paths == ["/ls/click?upn=one"]


@sqlite_only
async def test_a_refusal_is_explained_once_and_never_shows_the_password(installation, imap, caplog):
    caplog.set_level(logging.DEBUG)
    with pytest.raises(MailboxRefused, match=r"no folder 'Homes'\. It has: INBOX"):
        await follow(installation, imap.url.replace("INBOX", "Homes"))
    name = read_mailbox_url(imap.url)[0].name
    mailbox = await installation.writing(add_mailbox, name, "wrong-horse", HOUR, installation.now())
    await read_once(installation, mailbox)
    await read_once(installation, mailbox)
    [run], [source] = rows(installation, runs), rows(installation, sources)
    assert (run.outcome, source.trouble) == ("failed", "failing")
    assert "refused the user or the password" in run.message
    await read_once(installation, await follow(installation, imap.url))
    assert rows(installation, sources)[0].trouble is None
    said = f"{caplog.text} {rows(installation, runs)} {mailbox}"
    assert "wrong-horse" not in said
    assert PASSWORD not in said


@sqlite_only
def test_the_commands_add_read_list_and_remove_a_mailbox(doorstep, imap):
    imap.deliver(alert(mail_card(f"http://127.0.0.1:{imap.port}{path_of(1)}")))
    adding = doorstep.start("--debug", "sources", "add", imap.url, stdin=subprocess.PIPE)
    said = "".join(adding.communicate(f"{PASSWORD}\n"))
    assert adding.returncode == 0, said
    said += doorstep("run").stderr + doorstep("sources", "list").stdout
    assert "1 new" in said
    assert "alert e-mails" in said
    assert PASSWORD not in said
    assert doorstep("sources", "remove", imap.url).stdout == f"Removed {imap.url}\n"


@pytest.mark.parametrize(
    ("url", "name", "password"),
    [
        (
            f"imaps://{USER}:{PASSWORD}@IMAP.example.com:993",
            f"imaps://{USER}@imap.example.com/INBOX",
            PASSWORD,
        ),
        ("imaps://me%40x.nl:a%3Ab@h.nl/Huizen/Te huur/", "imaps://me@x.nl@h.nl/Huizen/Te%20huur", "a:b"),
        ("imap://me@[::1]:1143/inbox", "imap://me@[::1]:1143/INBOX", None),
    ],
)
def test_a_mailbox_has_one_name_without_its_password(url, name, password):
    address, found = read_mailbox_url(url)
    assert (address.name, found) == (name, password)
    assert read_mailbox_url(name) == (address, None)


@pytest.mark.parametrize(
    "url", ["imaps://me:hunter2", "imaps://me:hunter2@host:99999", "imaps://:hunter2@host"]
)
def test_a_mistyped_mailbox_is_refused_without_being_repeated(url):
    with pytest.raises(UsageError, match="Write a mailbox as") as refusal:
        read_mailbox_url(url)
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize("first", ["mail", "crawl"])
async def test_an_advert_with_a_code_for_its_id_is_one_listing_by_mail_and_by_crawl(
    installation, imap, first
):
    url = f"{PORTAL}/annonce/leeds/26ABCDE7F1G3"
    crawled = make_listing(external_id_of(url), source="portal.co.uk", url=url)
    imap.deliver(alert(mail_card(url)))
    if first == "crawl":
        store(installation, crawled)
    await read_once(installation, await follow(installation, imap.url))
    store(installation, crawled)
    assert len(rows(installation, listings)) == 1


@pytest.mark.parametrize(
    ("answer", "error"),
    [
        ("{} NO [UNAVAILABLE] Backend down", Unreachable),
        ("{} NO Too many simultaneous connections", Unreachable),
        ("* BYE Restarting", Unreachable),
        ("{} NO [AUTHENTICATIONFAILED] Invalid credentials", MailboxRefused),
    ],
)
async def test_a_passing_failure_is_no_wrong_password(answer, error):
    async def talk(reader, writer):
        writer.write(b"* OK ready\r\n")
        while line := (await reader.readline()).decode():
            tag, command = line.split()[:2]
            if command == "LOGIN":
                writer.write(f"{answer.format(tag)}\r\n".encode())
                break
            writer.write(f"* CAPABILITY IMAP4rev1\r\n{tag} OK done\r\n".encode())
        writer.close()

    async with await asyncio.start_server(talk, "127.0.0.1") as server:
        address = read_mailbox_url(f"imap://me@127.0.0.1:{server.sockets[0].getsockname()[1]}")[0]
        with pytest.raises(error, match="sign anybody in" if error is Unreachable else "the password"):
            await open_folder(address, "secret").__aenter__()


async def test_outlook_is_told_to_forward_with_no_connection(monkeypatch):
    monkeypatch.delattr("doorstep.collect.mail.imap.IMAPClient")
    with pytest.raises(MailboxRefused, match="forward"):
        await open_folder(read_mailbox_url("imaps://me@outlook.office365.com")[0], "secret").__aenter__()


@sqlite_only
def test_watch_reads_a_mailbox_and_asks_for_its_password_once(doorstep, imap, installation):
    def card(number, price):
        return mail_card(f"http://127.0.0.1:{imap.port}{path_of(number)}", number, price)

    def watch(password, *mail, already=None):
        options = ("--max-price", "1800", "--no-details")
        with doorstep.start("watch", imap.url, *options, stdin=subprocess.PIPE) as process:
            try:
                process.stdin.write(password)
                process.stdin.close()
                assert any("Waiting for mail" in line for line in process.stderr)
                imap.deliver(alert(*mail))
                news = (line for line in process.stdout if line.startswith("New"))
                return next(line for line in news if line != already)  # a stop may come before it is noted
            finally:
                process.terminate()

    first = watch(f"{PASSWORD}\n", card(1, 2500), card(2, 1500))
    assert "Number 2 Road" in first
    assert "Number 30 Road" in watch("", card(30, 900), already=first)
    assert len(rows(installation, searches)) == 1


async def test_an_admin_adds_and_removes_a_mailbox_in_the_dashboard(make_installation, imap):
    installation = make_installation(web=NO_LIMITS, network={"allow_private": [f"127.0.0.1:{imap.port}"]})
    form = {"server": f"imap://127.0.0.1:{imap.port}", "user": USER, "password": PASSWORD}
    async with open_site(installation) as site, Server() as other:
        admin = Visitor(site, "admin")
        await Visitor(site, "member").send("/sources/mailboxes", 403, **form)
        for wrong, why in [
            ({"password": "wrong"}, "refused the user or the password"),
            ({"folder": "Homes"}, "has no folder"),
            ({"server": other.url.replace("http", "imap")}, "private address"),
            ({"server": "a b"}, "imap.gmail.com"),
        ]:
            assert why in (await admin.send("/sources/mailboxes", 422, **form | wrong)).text
        for _ in range(2):
            await admin.send("/sources/mailboxes", **form)
        assert [one.owner_id for one in rows(installation, mailboxes)] == [admin.user.id]
        page = await admin.open("/sources")
        assert PASSWORD not in page.html
        await admin.send(page.css_first("form[action*=mailboxes]").attributes["action"])
    assert rows(installation, mailboxes) == []
