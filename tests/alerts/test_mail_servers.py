"""Mail servers as operators have them: with TLS on either kind of port, a password, and faults."""

import aiosmtplib
import pytest

from doorstep.channels import smtp
from doorstep.store.schema.alerts import destinations
from tests.support.alerting import see, send_due, subscribe
from tests.support.listings import make_listing, rows
from tests.support.marks import sqlite_only
from tests.support.smtp import MailServer
from tests.support.tls import certified

pytestmark = sqlite_only

ADA = "ada@example.com"
GONE = [
    "550 5.1.1 <sender@example.com>: Recipient address rejected: User unknown in relay recipient table",
    "550-5.1.1 The email account that you tried to reach does not exist.\r\n550 5.1.1 Please try again",
    "550 5.2.1 The email account that you tried to reach is inactive.",
    "556 5.1.10 Domain example.com does not accept mail",
    "553 5.1.3 Bad recipient address syntax",
    "550 No Such User Here",
    "550 Unrouteable address",
]
NOT_THE_MAILBOX = {
    "550 relay not permitted": "passes on no mail",
    "554 5.7.1 <ada@example.com>: Relay access denied": "passes on no mail",
    "553 sorry, that domain isn't in my list of allowed rcpthosts": "553",
    "550 SMTP AUTH is required for message submission on port 587": "550",
    "550 Sender verify failed": "sender's address",
    "550-Verification failed\r\n550-Unrouteable address\r\n550 Sender verify failed": "sender's address",
    "550 5.1.0 <alerts@example.com>: Sender address rejected: User unknown": "sender's address",
    "553 5.1.8 Domain does not exist": "sender's address",
    "550 5.4.5 Daily user sending quota exceeded.": "quota",
    "550 5.7.708 Your account is disabled": "policy",
    "550 5.2.1 The user you are trying to contact is receiving mail too quickly": "550",
    "552 5.2.2 Mailbox full": "quota",
    "450 4.1.1 User unknown": "450",
}


@pytest.fixture
def tls(tmp_path, monkeypatch):
    """A server's context, with a certificate that this machine trusts."""
    authority, serving = certified("127.0.0.1")
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    return serving


async def alert(installation, *urls):
    subscribe(installation, *urls)
    see(installation, make_listing())
    await send_due(installation)
    return rows(installation, destinations)


async def test_only_an_answer_about_the_mailbox_disables_it(make_sender, clock, mail):
    installation = make_sender(smtp_url=mail.url())
    mail.refusals = {f"{n}@example.com": reply for n, reply in enumerate([*GONE, *NOT_THE_MAILBOX])}
    found = {mail.refusals[row.label]: row for row in await alert(installation, *mail.refusals)}
    assert [reply for reply, row in found.items() if row.status == "disabled"] == GONE
    for reply, cause in NOT_THE_MAILBOX.items():
        assert cause in found[reply].error, reply
    mail.refusals = {}
    clock.advance(minutes=5)
    await send_due(installation)
    told = {to for [to], message in mail.received if make_listing().url in message.get_body().get_content()}
    assert told == {found[reply].label for reply in NOT_THE_MAILBOX}


async def test_a_wrong_password_or_a_refused_message_disables_nobody(make_sender, mail):
    mail.interfere = lambda: "550 5.1.1 Unknown user"  # after the text, when it may be about any header
    installation = make_sender(smtp_url=mail.url(password="secret-typo"))
    found = await alert(installation, mail.url(ADA, password="secret-typo"), "bo@example.com", mail.url(ADA))
    assert {row.status for row in found} == {"active"}
    assert [row.error for row in found] == [
        *["The mail server refused the user name or password (535). Check both in the server's URL."] * 2,
        "The mail server answered 550.",
    ]


@pytest.mark.parametrize("shared", [False, True], ids=["own", "shared"])
@pytest.mark.parametrize(
    ("scheme", "written", "port", "implicit"),
    [
        ("mailtos", ":465?", 465, True),
        ("mailto", ":465?", 465, True),
        ("mailtos", "?mode=ssl&", 465, True),
        ("mailtos", ":8465?mode=ssl&", 8465, True),
        ("mailtos", ":587?", 587, False),
        ("mailtos", "?", 587, False),
    ],
)
async def test_either_kind_of_port_gets_the_password_over_tls(
    make_sender, tls, monkeypatch, shared, scheme, written, port, implicit
):
    async with MailServer(tls, implicit=implicit) as server:
        real, mapped = aiosmtplib.SMTP, {port: server.port}  # only root could listen on the usual ports
        monkeypatch.setattr(aiosmtplib, "SMTP", lambda port, **options: real(port=mapped[port], **options))
        url = server.url(ADA, scheme=scheme).replace(f":{server.port}?", written)
        await alert(make_sender(smtp_url=url if shared else None), ADA if shared else url)
    assert (server.logins, [to for to, _ in server.received]) == ([True], [[ADA]])


async def test_no_password_goes_to_a_server_without_tls_or_with_a_strangers_certificate(sender, mail):
    _, strange = certified("127.0.0.1")
    async with MailServer(strange) as starting, MailServer(strange, implicit=True) as implicit:
        urls = [server.url(ADA, scheme="mailtos") for server in (mail, starting, implicit)]
        found = await alert(sender, *urls[:2], f"{urls[2]}&mode=ssl")
    assert mail.logins == starting.logins == implicit.logins == []
    assert all(row.status == "active" and "certificate" in row.error for row in found)


async def test_an_unusual_port_with_tls_from_the_start_names_the_remedy(sender, tls, monkeypatch):
    monkeypatch.setattr(smtp, "GREETING_SECONDS", 0.1)
    async with MailServer(tls, implicit=True) as server:
        [row] = await alert(sender, server.url(ADA, scheme="mailtos"))
    assert "add mode=ssl" in row.error
