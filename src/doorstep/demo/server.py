"""The simulated portals, served on loopback, and the handles that move their market."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import Any, Self

from aiohttp import web

from doorstep.demo.adverts import Advert
from doorstep.demo.market import Market
from doorstep.demo.portals import PORTALS
from doorstep.demo.site import Site
from doorstep.model import Listing, RemovalReason, Transaction


class Simulator:
    """`async with Simulator() as portals:` serves each portal on a port of its own.

    Time stands still until `advance`, unless a running `clock` is given.
    """

    def __init__(
        self,
        *,
        seed: int = 1,
        size: int = 300,
        page_size: int = 20,
        clock: Callable[[], datetime] | None = None,
    ) -> None:
        started = datetime.now(UTC)
        self.market = Market(seed=seed, size=size)
        self.sites = {
            name: Site(portal, self.market, self.now, page_size) for name, portal in PORTALS.items()
        }
        self._clock = clock or (lambda: started)
        self._ahead = timedelta()
        self._runners: list[web.AppRunner] = []

    async def __aenter__(self) -> Self:
        for site in self.sites.values():
            runner = web.AppRunner(site.application(), access_log=None, shutdown_timeout=1)
            await runner.setup()
            self._runners.append(runner)
            await web.TCPSite(runner, "127.0.0.1", 0).start()
            site.url = f"http://127.0.0.1:{runner.addresses[0][1]}"
        return self

    async def __aexit__(self, *_: object) -> None:
        while self._runners:
            await self._runners.pop().cleanup()

    def __getitem__(self, portal: str) -> Site:
        return self.sites[portal]

    @property
    def urls(self) -> list[str]:
        return [site.url for site in self.sites.values()]

    def now(self) -> datetime:
        # Whole seconds let the requests of one second share one look at the market.
        return (self._clock() + self._ahead).replace(microsecond=0)

    def advance(self, **duration: float) -> None:
        """Takes the arguments of `timedelta`."""
        self._ahead += timedelta(**duration)

    def adverts(self, portal: str | None = None, transaction: Transaction | None = None) -> list[Advert]:
        """What is live now, newest first."""
        return [
            advert
            for advert in self.market.adverts(self.now())
            if portal in (None, advert.portal) and transaction in (None, advert.home.transaction)
        ]

    def listing(self, advert: Advert) -> Listing:
        """The truth about an advert now, with the URLs that it is served at."""
        current = self.market.find(advert.id, self.now()) or advert
        return current.listing(self.now(), self.sites[advert.portal].url)

    def url_of(self, advert: Advert) -> str:
        return self.sites[advert.portal].url + advert.path

    def add(self, portal: str, **details: Any) -> Advert:
        """Takes the options of `Market.add`: `add("keyring", price=1500, bedrooms=2)`."""
        return self.market.add(portal, self.now(), **details)

    def remove(self, advert: Advert, reason: RemovalReason | None = None) -> None:
        self.market.remove(advert, self.now(), reason)

    def relist(self, advert: Advert) -> Advert:
        """Brings a removed advert back."""
        return self.add(advert.portal, same_home_as=advert)

    def reprice(self, advert: Advert, price: int) -> None:
        self.market.reprice(advert, self.now(), price)

    def put_under_offer(self, advert: Advert) -> None:
        self.market.put_under_offer(advert, self.now())
