"""The simulated portals, served on loopback, and the handles that move their market."""

from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from datetime import UTC, datetime, timedelta
from typing import Any, Self

from aiohttp import web

from doorstep.demo.listings import SimulatedListing
from doorstep.demo.market import Market
from doorstep.demo.portals import PORTALS
from doorstep.demo.site import Site
from doorstep.model import Listing, RemovalReason, Transaction


@asynccontextmanager
async def serving(app: web.Application) -> AsyncIterator[str]:
    """Serve an application on a loopback port of its own, and yield its URL."""
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        yield f"http://127.0.0.1:{runner.addresses[0][1]}"
    finally:
        await runner.cleanup()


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
        self._servers = AsyncExitStack()

    async def __aenter__(self) -> Self:
        for site in self.sites.values():
            site.url = await self._servers.enter_async_context(serving(site.application()))
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._servers.aclose()

    def __getitem__(self, portal: str) -> Site:
        return self.sites[portal]

    @property
    def urls(self) -> list[str]:
        return [site.url for site in self.sites.values()]

    def now(self) -> datetime:
        # Whole seconds let the requests of one second share one look at the market.
        return (self._clock() + self._ahead).replace(microsecond=0)

    def advance(self, **duration: float) -> None:
        """Move the portals' clock forward. Takes the arguments of `timedelta`."""
        self._ahead += timedelta(**duration)

    def listings(
        self, portal: str | None = None, transaction: Transaction | None = None
    ) -> list[SimulatedListing]:
        """What is live now, newest first."""
        return [
            listing
            for listing in self.market.live(self.now())
            if portal in (None, listing.portal) and transaction in (None, listing.property.transaction)
        ]

    def listing(self, listing: SimulatedListing) -> Listing:
        """The truth about an advert now, with the URLs that it is served at."""
        current = self.market.find(listing.id, self.now()) or listing
        return current.listing(self.now(), self.sites[listing.portal].url)

    def url_of(self, listing: SimulatedListing) -> str:
        return self.sites[listing.portal].url + listing.path

    def add(self, portal: str, **details: Any) -> SimulatedListing:
        """List a home on a portal now, with the options of `Market.add`: `add("keyring", price=1500)`."""
        return self.market.add(portal, self.now(), **details)

    def remove(self, listing: SimulatedListing, reason: RemovalReason | None = None) -> None:
        self.market.remove(listing, self.now(), reason)

    def relist(self, listing: SimulatedListing) -> SimulatedListing:
        """Brings a removed advert back."""
        return self.add(listing.portal, same_property_as=listing)

    def reprice(self, listing: SimulatedListing, price: int) -> None:
        self.market.reprice(listing, self.now(), price)

    def put_under_offer(self, listing: SimulatedListing) -> None:
        self.market.put_under_offer(listing, self.now())

    def let_offer_fall_through(self, listing: SimulatedListing) -> None:
        self.market.let_offer_fall_through(listing, self.now())
