"""Publishing a port with `ngrok tcp`, and following its public address."""

import asyncio
import ctypes
import json
import re
import signal
import sys
from collections.abc import AsyncGenerator, Callable
from contextlib import suppress

import jmespath

from doorstep.model import DoorstepError
from doorstep.net import Client, FetchError

POLL_SECONDS = 2.0
WEB_SERVICE_SECONDS = 30
# The agent's API, newest first, and where each version keeps the public and the local address.
_LISTS = {"endpoints": "endpoints[].[url, upstream.url]", "tunnels": "tunnels[].[public_url, config.addr]"}
_PR_SET_PDEATHSIG = 1


async def publish(program: str, port: int, client: Client) -> AsyncGenerator[str, None]:
    """Runs ngrok, and yields its `host:port` at every look. Raises once ngrok has stopped."""
    agent = await asyncio.create_subprocess_exec(
        *(program, "tcp", f"127.0.0.1:{port}", "--log", "stdout", "--log-format", "json"),
        stdin=asyncio.subprocess.DEVNULL,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.STDOUT,
        preexec_fn=_end_with_parent(),
    )
    assert agent.stdout
    api = asyncio.get_running_loop().create_future()
    stopped = asyncio.create_task(_read_log(agent.stdout, api))
    try:
        await asyncio.wait([api, stopped], timeout=WEB_SERVICE_SECONDS, return_when=asyncio.FIRST_COMPLETED)
        while not stopped.done():
            if not api.done():
                raise DoorstepError("ngrok did not start its local API. Check web_addr in its configuration.")
            if address := await _look(client, api.result(), port):
                yield address
            await asyncio.wait([stopped], timeout=POLL_SECONDS)
        raise DoorstepError(
            f"ngrok stopped{stopped.result()}. Run `ngrok tcp {port}` to see why; "
            "it needs an authtoken, and a payment method on file for TCP."
        )
    finally:
        with suppress(ProcessLookupError):
            agent.terminate()
        if not (await asyncio.wait([stopped], timeout=5))[0]:
            agent.kill()
        await agent.wait()


async def _read_log(lines: asyncio.StreamReader, api: asyncio.Future[str]) -> str:
    """Read ngrok's log to its end, set `api` to its local API's address, and return any error's code.

    The API moves when its port is taken. Of an error, only the code is free of secrets.
    """
    code = ""
    async for line in lines:
        if found := re.search(rb"ERR_NGROK_\d+", line):
            code = f" ({found[0].decode()})"
        if b"starting web service" in line and not api.done():
            with suppress(ValueError, KeyError):
                api.set_result(json.loads(line)["addr"])
    return code


async def _look(client: Client, api: str, port: int) -> str | None:
    for name, pairs in _LISTS.items():
        with suppress(FetchError, ValueError):
            answer = await client.send("GET", f"http://{api}/api/{name}", trusted=True)
            for public, local in jmespath.search(pairs, json.loads(answer.body)) or ():
                if str(public).startswith("tcp://") and str(local).endswith(f":{port}"):
                    return str(public).removeprefix("tcp://")
    return None


def _end_with_parent() -> Callable[[], object] | None:
    """A `preexec_fn` that has Linux kill the child when this process ends. None on other systems.

    Left behind by a kill, ngrok would publish whatever listens on the port next.
    """
    if sys.platform != "linux":
        return None
    prctl = ctypes.CDLL(None).prctl
    return lambda: prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
