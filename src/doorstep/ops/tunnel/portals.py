"""The hosts that the tunnel leads to."""

import logging
import re
from collections.abc import Iterable
from contextlib import suppress
from time import monotonic

from sqlalchemy import Connection, select

from doorstep.installation import Installation
from doorstep.model import UsageError
from doorstep.net import Refused
from doorstep.net.urls import read_url
from doorstep.store.database import DatabaseUnavailable
from doorstep.store.schema.collect import feeds

log = logging.getLogger(__name__)

PORTS = (80, 443)
FRESH_SECONDS = 60


class Portals:
    """The feeds' hosts and those that the operator named, each with or without `www.`"""

    def __init__(self, installation: Installation, named: Iterable[str]) -> None:
        self._installation = installation
        self._named = set(map(_named_host, named))
        self._of_feeds: set[str] | None = None
        self._fresh_until = 0.0

    async def hosts(self) -> set[str]:
        # Read on demand, so that an idle tunnel lets a serverless database sleep.
        if self._of_feeds is None or monotonic() >= self._fresh_until:
            self._fresh_until = monotonic() + FRESH_SECONDS
            try:
                self._of_feeds = await self._installation.reading(_feed_hosts)
            except DatabaseUnavailable as error:
                if self._of_feeds is None:
                    raise
                log.warning("Keeping the portals that are known. %s", error)
        return self._named | self._of_feeds

    async def include(self, host: str) -> bool:
        return host.removeprefix("www.") in await self.hosts()


def _feed_hosts(connection: Connection) -> set[str]:
    hosts = set()
    for url in connection.scalars(select(feeds.c.url)):
        with suppress(Refused):
            hosts.add(_host(url))
    return hosts


def _named_host(text: str) -> str:
    with suppress(Refused):
        url = text if "://" in text else f"https://{text}"
        if read_url(url).port in PORTS and re.fullmatch(r"[\w.:-]+", _host(url)):
            return _host(url)
    raise UsageError(f"--allow takes one host, such as photos.example.com, on port 80 or 443; not '{text}'.")


def _host(url: str) -> str:
    return (read_url(url).raw_host or "").removeprefix("www.")
