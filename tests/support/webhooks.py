"""A receiver of Doorstep's JSON webhook."""

import base64
import hashlib
import hmac

from tests.support.server import Reply, Server


class Receiver(Server):
    def __init__(self, tls=None):
        super().__init__(tls)
        self.taken = []  # (path, body)
        self.interfere = lambda: None  # may return a reply to give instead

    async def __aenter__(self):
        await super().__aenter__()
        self.on("*", self._handle)
        return self

    @property
    def bodies(self):
        return [body for _, body in self.taken]

    async def _handle(self, request):
        if reply := self.interfere():
            return reply
        self.taken.append((request.path, await request.json()))
        return Reply(status=204)


def is_signed(request, secret):
    signed = (
        f"{request.headers['webhook-id']}.{request.headers['webhook-timestamp']}.".encode() + request.body
    )
    digest = hmac.new(base64.b64decode(secret.removeprefix("whsec_")), signed, hashlib.sha256).digest()
    return request.headers["webhook-signature"] == f"v1,{base64.b64encode(digest).decode()}"
