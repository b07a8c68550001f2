"""Keeping the tunnel's URL in a repository's secrets."""

import asyncio
import logging
from contextlib import suppress

from yarl import URL

log = logging.getLogger(__name__)

SECRET = "PROXY_URL"
PATIENCE_SECONDS = 60
RETRY_SECONDS = 60.0


async def store_secret(program: str, repository: str, url: str) -> None:
    """Tries until it works, as a home connection comes and goes."""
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
