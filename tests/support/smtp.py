"""A real SMTP server on loopback, which keeps what it is sent."""

import asyncio
from email import message_from_bytes, policy

from aiosmtpd.smtp import SMTP, AuthResult

USER, PASSWORD = "doorstep", "secret-p@ss"


class MailServer:
    """With `tls` it takes mail only over TLS and after a login: by STARTTLS or, if `implicit`, at once."""

    def __init__(self, tls=None, *, implicit=False):
        self.received = []  # (recipients, message)
        self.refusals = {}  # address -> reply
        self.interfere = lambda: None  # may return a reply to give instead of taking a message
        self.answering = asyncio.Event()  # clear it, and the server stalls
        self.answering.set()
        self.logins = []  # whether each was over TLS
        self._tls, self._implicit = tls, implicit

    def url(self, *recipients, password=PASSWORD, scheme="mailto"):
        login = f"{USER}:{password.replace('@', '%40')}"
        return f"{scheme}://{login}@127.0.0.1:{self.port}?from=alerts@example.com&to={','.join(recipients)}"

    async def __aenter__(self):
        from_the_start, starttls = (self._tls, None) if self._implicit else (None, self._tls)
        options = {"authenticator": self._log_in, "auth_require_tls": False}
        options |= {"tls_context": starttls, "require_starttls": True}
        self._server = await asyncio.get_running_loop().create_server(
            lambda: SMTP(self, hostname="mail.test", **options), "127.0.0.1", 0, ssl=from_the_start
        )
        self.port = self._server.sockets[0].getsockname()[1]
        return self

    async def __aexit__(self, *_):
        self.answering.set()
        self._server.close()

    def _log_in(self, server, session, envelope, mechanism, given):
        self.logins.append(server.transport.get_extra_info("ssl_object") is not None)
        return AuthResult(success=given == (USER.encode(), PASSWORD.encode()), handled=False)

    async def handle_RCPT(self, server, session, envelope, address, options):
        await self.answering.wait()
        if self._tls and not session.authenticated:
            return "530 5.7.0 Authentication required"
        if address in self.refusals:
            return self.refusals[address]
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        if reply := self.interfere():
            return reply
        self.received.append((envelope.rcpt_tos, message_from_bytes(envelope.content, policy=policy.default)))
        return "250 OK"
