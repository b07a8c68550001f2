"""Runs the proxy, and passes its URL on to a repository's secrets whenever that changes."""

import asyncio
import logging
import re
import shutil
from collections.abc import Awaitable, Callable, Sequence
from contextlib import aclosing, suppress
from dataclasses import dataclass

from yarl import URL

from doorstep.installation import Installation
from doorstep.model import DoorstepError, UsageError
from doorstep.net import open_client
from doorstep.ops.tunnel import ngrok
from doorstep.ops.tunnel.proxy import Portals, Proxy

log = logging.getLogger(__name__)

SECRET = "PROXY_URL"
PATIENCE_SECONDS = 60
RETRY_SECONDS = 60.0


@dataclass(frozen=True, slots=True, kw_only=True)
class Plan:
    port: int
    allow: Sequence[str]
    use_ngrok: bool
    via: str | None  # the host and port at which something else, such as a VPN, publishes the proxy
    repository: str | None

    def __post_init__(self) -> None:
        if self.use_ngrok and self.via:
            raise UsageError("Give --ngrok or --via, not both.")
        if self.via and not re.fullmatch(r"([\w.-]+|\[[\da-fA-F:]+\]):\d{1,5}", self.via):
            raise UsageError("--via takes a host and a port, such as home.example.net:8118.")
        if self.repository and not (self.use_ngrok or self.via):
            raise UsageError("GitHub can't reach this machine's loopback. Add --ngrok or --via.")
        if self.repository and not re.fullmatch(r"[\w.-]+(/[\w.-]+){1,2}", self.repository):
            raise UsageError("--github-repo takes OWNER/REPO.")


async def run_tunnel(installation: Installation, plan: Plan, show: Callable[[str], None]) -> None:
    """Run the proxy until cancelled, and store its URL as a repository's secret or else show it.

    The URL holds the password, so it is never both.
    """
    gh = _program("gh", "https://cli.github.com") if plan.repository else None
    agent = _program("ngrok", "https://ngrok.com/download") if plan.use_ngrok else None
    portals = Portals(installation, plan.allow)
    if not (hosts := await portals.hosts()):
        raise UsageError(
            "This database has no feeds, so the tunnel would lead nowhere. "
            "Set DOORSTEP_DATABASE_URL to the job's database, or name the portals with --allow HOST."
        )
    proxy = Proxy(portals)

    async def announce(address: str) -> None:
        if gh and plan.repository:
            await store_secret(gh, plan.repository, proxy.url(address))
        else:
            show(proxy.url(address))

    async with proxy.listening(plan.port) as port:
        log.info("Listening on 127.0.0.1:%d for %s.", port, ", ".join(sorted(hosts)))
        if agent:
            await _follow_ngrok(installation, agent, port, announce)
        else:
            await announce(plan.via or f"127.0.0.1:{port}")
            await asyncio.Event().wait()


async def _follow_ngrok(
    installation: Installation, program: str, port: int, announce: Callable[[str], Awaitable[None]]
) -> None:
    log.warning("ngrok's TCP tunnel carries the proxy's password unencrypted. A private VPN does not.")
    announced = None
    async with (
        open_client(installation) as client,
        aclosing(ngrok.publish(program, port, client)) as addresses,
    ):
        async for address in addresses:
            if address != announced:
                log.info("Published at %s.", address)
                await announce(address)
                announced = address


async def store_secret(program: str, repository: str, url: str) -> None:
    """Store the URL as the repository's secret. It keeps trying, as a home connection comes and goes."""
    while problem := await _set(program, repository, url):
        hidden = problem.replace(URL(url).password or url, "***")
        log.warning("gh could not store %s, and will be tried again: %s", SECRET, hidden)
        await asyncio.sleep(RETRY_SECONDS)
    log.info("Stored the tunnel's URL as %s in %s.", SECRET, repository)


async def _set(program: str, repository: str, url: str) -> str | None:
    # On standard input, since any user of the machine can read a command line.
    gh = await asyncio.create_subprocess_exec(
        *(program, "secret", "set", SECRET, f"--repo={repository}"),
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.DEVNULL,
        stderr=asyncio.subprocess.PIPE,
    )
    try:
        _, complaint = await asyncio.wait_for(gh.communicate(url.encode()), PATIENCE_SECONDS)
    except TimeoutError:
        return "it did not finish"
    finally:
        with suppress(ProcessLookupError):
            gh.kill()
        await gh.wait()
    if gh.returncode == 0:
        return None
    return " ".join(complaint.decode(errors="replace").split()) or f"exit status {gh.returncode}"


def _program(name: str, download: str) -> str:
    if found := shutil.which(name):
        return found
    raise DoorstepError(f"{name} is not on PATH. Install it from {download}")
