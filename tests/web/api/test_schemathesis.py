"""Generated requests, valid and not, to every operation. The app can reach no host at all."""

import asyncio
import os
import socket

import pytest
import schemathesis
from hypothesis import Phase, given, seed, settings
from schemathesis import GenerationMode

from doorstep.market import update_market
from doorstep.net import Refused, Transport
from doorstep.store.schema.work import work
from tests.support.api import NO_LIMITS, ORIGIN, open_site
from tests.support.listings import make_listing, rows, store

# For each operation and mode. For a deeper search: FUZZ_EXAMPLES=100 FUZZ_SEED=2 pytest ...
EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", "4"))
SEED = int(os.environ.get("FUZZ_SEED", "1"))
_requests = {}


async def _no_name(host, port):
    raise socket.gaierror(socket.EAI_NONAME, "no host is reachable")


async def _no_request(request, send):
    raise Refused("No host is reachable.")


def generated(specification):
    """Made once, which is the slow part, and sent to both databases."""
    if not _requests:
        for result in schemathesis.openapi.from_dict(specification).get_all_operations():
            operation = result.ok()
            _requests[operation.label] = [case for mode in GenerationMode for case in _cases(operation, mode)]
    return _requests


def _cases(operation, mode):
    cases = []
    if mode is GenerationMode.NEGATIVE and not (operation.body or list(operation.iter_parameters())):
        return cases

    @seed(SEED)
    @settings(max_examples=EXAMPLES, phases=[Phase.generate], derandomize=False)
    @given(operation.as_strategy(mode))
    def keep(case):
        cases.append(case.as_transport_kwargs(ORIGIN))

    keep()
    return cases


@pytest.mark.timeout(60 * EXAMPLES)
async def test_no_request_is_a_server_error(make_installation, clock):
    installation = make_installation(clock=clock, web=NO_LIMITS | {"sign_up": True}, network={"retries": 0})
    where = {"city": "Amsterdam", "country": "NL", "latitude": 52.37, "longitude": 4.9}
    store(installation, *(make_listing(n, 1000 + 300 * n, area_m2=30 + 20 * n, **where) for n in range(8)))
    update_market(installation)
    async with open_site(installation, Transport(resolve=_no_name, middlewares=(_no_request,))) as site:
        requests = await asyncio.to_thread(generated, site.app.openapi())
        assert len(requests) > 60
        failures, accepted = [], 0
        for n, (label, cases) in enumerate(requests.items()):
            admin = site.person("admin", f"{n}@example.com")  # the last may be signed out, or deleted
            client = (
                site.key(admin, "submit", "review", source="market") if "/submissions" in label else admin
            )
            for case in cases:
                reply = await _send(client, case)
                accepted += reply.is_success
                if reply.is_server_error:
                    failures.append((label, case))
            await site.work()
    assert failures == []
    assert accepted > len(requests)
    assert [row.error for row in rows(installation, work) if row.error] == []


async def _send(client, case):
    headers = {name: value for name, value in case["headers"].items() if name.lower() != "authorization"}
    options = {"json": case["json"]} if "json" in case else {"content": case.get("data")}
    headers = {name: value.encode("latin-1") for name, value in headers.items()}
    return await client.request(
        case["method"], case["url"], params=case["params"], headers=headers, **options
    )
