"""Made-up alert e-mails, and a Dovecot of the test's own."""

import grp
import imaplib
import os
import pwd
import socket
import subprocess
import time
from contextlib import contextmanager
from email.message import EmailMessage
from email.utils import format_datetime, make_msgid
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote

from tests.support.needs import program
from tests.support.waiting import PATIENCE_SECONDS

USER, PASSWORD = "me@example.com", "s3cret/p@ss"


def counted(url):
    return f"https://click.portal.example/ls/click?u=me&url={quote(url, safe='')}"


def mail_card(url, number=1, price=1500):
    return (
        f'<table><tr><td><a href="{url}">'
        f'<img src="https://img.portal.example/{number}.jpg" width="200"></a></td>'
        f'<td><a href="{url}"><b>2 bedroom flat to rent, Number {number} Road</b></a><p>£{price:,} pcm</p>'
        f'<p>2 bedrooms · {50 + number} m²</p><a href="{url}">View</a></td></tr></table>'
    )


def message(html=None, text=None, *, sender="Portal <alerts@portal.co.uk>", date=None):
    mail = EmailMessage()
    mail["From"], mail["To"], mail["Subject"], mail["Message-ID"] = (
        sender,
        USER,
        "News",
        make_msgid(domain="x"),
    )
    if date:
        mail["Date"] = format_datetime(date)
    mail.set_content(text or "See the HTML.")
    if html:
        mail.add_alternative(html, subtype="html")
    return mail.as_bytes()


def alert(*cards, **headers):
    return message(
        "<style>p { margin: 0 }</style><table><tr><td><h1>New homes for you</h1>"
        "<p>Your search: up to £1,800</p>"
        f"{''.join(cards)}"
        '<p><a href="https://portal.example/unsubscribe/12345678">Unsubscribe</a></p>'
        "</td></tr></table>",
        **headers,
    )


class Dovecot:
    def __init__(self, folder):
        self.folder, self._process = folder, None
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.url = f"imap://{USER}@127.0.0.1:{self.port}/INBOX"
        owner = pwd.getpwnam("nobody") if os.getuid() == 0 else pwd.getpwuid(os.getuid())  # it refuses root
        folder.chmod(0o755)
        (folder / "mail").mkdir()
        os.chown(folder / "mail", owner.pw_uid, owner.pw_gid)
        (folder / "conf").write_text(
            _CONFIG.format(at=folder, port=self.port, owner=owner, password=PASSWORD) + _users()
        )

    def start(self):
        self._process = subprocess.Popen([program("dovecot", "/usr/sbin"), "-F", "-c", self.folder / "conf"])
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            try:
                return socket.create_connection(("127.0.0.1", self.port)).close()
            except OSError:
                assert self._process.poll() is None and time.monotonic() < deadline
                time.sleep(0.05)

    def stop(self):
        self._process.terminate()
        self._process.wait()

    def drop_connections(self):
        subprocess.run(
            [program("doveadm"), "-c", self.folder / "conf", "kick", USER], check=True, capture_output=True
        )

    @contextmanager
    def session(self):
        with imaplib.IMAP4("127.0.0.1", self.port) as imap:
            imap.login(USER, PASSWORD)
            yield imap

    def deliver(self, content, received=None):
        with self.session() as imap:
            assert imap.append("INBOX", None, received, content)[0] == "OK"

    def unseen(self):
        with self.session() as imap:
            imap.select(readonly=True)
            return len(imap.search(None, "UNSEEN")[1][0].split())


@contextmanager
def dovecot():
    with TemporaryDirectory() as folder:  # a short path, as it holds sockets
        server = Dovecot(Path(folder))
        server.start()
        try:
            yield server
        finally:
            server.stop()


def _users():
    if os.getuid() == 0:
        return ""
    user, group = pwd.getpwuid(os.getuid()).pw_name, grp.getgrgid(os.getgid()).gr_name
    return f"default_login_user = {user}\ndefault_internal_user = {user}\ndefault_internal_group = {group}\n"


_CONFIG = """
base_dir = {at}/run
state_dir = {at}/state
log_path = {at}/log
protocols = imap
listen = 127.0.0.1
ssl = no
auth_failure_delay = 0
first_valid_uid = 1
mail_location = maildir:{at}/mail/box
passdb {{
  driver = static
  args = password={password} nodelay=y
}}
userdb {{
  driver = static
  args = uid={owner.pw_uid} gid={owner.pw_gid} home={at}/mail
}}
service anvil {{
  chroot =
  unix_listener anvil-auth-penalty {{
    mode = 0
  }}
}}
service imap-login {{
  chroot =
  inet_listener imap {{
    port = {port}
  }}
}}
"""
