"""The web app in the test's process, and people to call it as. It can reach only the hosts it is given."""

from contextlib import asynccontextmanager
from functools import cache

import httpx2
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from doorstep.accounts.api_keys import create_key
from doorstep.accounts.sessions import start_session
from doorstep.accounts.users import add_user
from doorstep.jobs.pipeline import alert_stages, open_collector
from doorstep.jobs.runner import run_stages
from doorstep.store.batches import upsert
from doorstep.store.schema.accounts import signing_keys
from doorstep.submissions.decisions import gate_stage
from doorstep.web.server import create_app
from tests.support.transport import local_transport

ORIGIN = "http://127.0.0.1:8000"
PASSWORD = "correct horse battery"
NO_LIMITS = dict.fromkeys(("sign_in_limit", "anonymous_limit", "signed_in_limit"), "1000000/minute")


class Site:
    def __init__(self, collector):
        self.collector, self.installation, self.app = collector, collector.installation, create_app(collector)
        self.anonymous = self.client()

    def client(self, token=None, *, address="127.0.0.1", base=f"{ORIGIN}/api/v1"):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        transport = httpx2.ASGITransport(self.app, client=(address, 50000))
        return httpx2.AsyncClient(transport=transport, base_url=base, headers=headers)

    def person(self, role="member", email=None):
        """A signed-in client, with `user` and `token`. They have no password, which is slow to hash."""
        with self.installation.db.write() as db:
            db.execute(upsert(db, signing_keys).values(id=1, pem=_signing_key()).on_conflict_do_nothing())
            user = add_user(db, email or f"{role}@example.com", role, self.installation.now())
            token = start_session(db, self.installation, user.id).token
        client = self.client(token)
        client.user, client.token = user, token
        return client

    def key(self, owner, *scopes, **options):
        with self.installation.db.write() as db:
            made = create_key(db, owner.user, "test", scopes, self.installation.now(), **options)
        client = self.client(made.secret)
        client.made = made
        return client

    async def work(self):
        """Judge submissions, and send webhooks and alerts, until nothing is due."""

        async def at_once():
            return True

        stages = [gate_stage(self.installation, self.collector.client), *alert_stages(self.collector)]
        await run_stages(self.installation, stages, until=at_once)


@asynccontextmanager
async def open_site(installation, transport=None):
    async with open_collector(installation, delay=0, transport=transport or local_transport({})) as collector:
        yield Site(collector)


def answer(response, status=200):
    assert response.status_code == status, response.text
    return response.json() if response.content else None


def refusal(response, status):
    problem = answer(response, status)
    assert response.headers["content-type"] == "application/problem+json"
    assert problem["status"] == status
    return problem["detail"]


async def every_item(client, path, **params):
    items, cursor = [], {}
    while True:
        page = answer(await client.get(path, params=params | cursor))
        items += page["items"]
        if page["next_cursor"] is None:
            return items
        cursor = {"cursor": page["next_cursor"]}


@cache
def _signing_key():
    form = (serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return rsa.generate_private_key(65537, 2048).private_bytes(*form).decode()
