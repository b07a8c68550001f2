"""A lettings site whose adverts, links and order a test changes, with the alerts that follow."""

from dataclasses import dataclass
from datetime import timedelta

from doorstep.collect.feeds import schedule_feed
from doorstep.jobs import once
from doorstep.jobs.pipeline import open_collector
from doorstep.store.schema.history import listings
from tests.support.alerting import subscribe
from tests.support.listings import rows
from tests.support.portal import check, crawl
from tests.support.server import Reply

STREETS = ("Alder", "Birch", "Cedar", "Damson", "Elder", "Fern", "Gorse", "Hazel", "Iris", "Juniper", "Larch")


@dataclass
class Flat:
    number: int
    price: int = 0
    slug: str = "bright-flat"
    note: str = ""  # on its card and its page
    page_note: str = ""

    def __post_init__(self):
        self.price = self.price or 900 + 35 * self.number
        self.address = f"{3 + self.number} {STREETS[self.number % len(STREETS)]} Road, Leeds"
        self.area, self.bedrooms = 38 + 4 * self.number, 1 + self.number % 4

    @property
    def facts(self):
        return (
            f'<p class="address">{self.address}</p><strong>£{self.price:,} pcm</strong>'
            f"<ul><li>{self.bedrooms} bedrooms</li><li>{self.area} m²</li></ul>{self.note}"
        )


def document(title, body, head=""):
    return f'<html lang="en-GB"><head><title>{title}</title>{head}</head><main><h1>{title}</h1>{body}</main>'


class Board:
    """`flats` are in the order shown, at first the newest first. Every link that it has given out works."""

    def __init__(self, installation, server, clock):
        self.installation, self.server, self.clock = installation, server, clock
        self.flats, self.page_size, self.most_pages, self.states_total = [], 5, 99, True
        self.link = lambda flat: f"/property/flat-{7001000 + flat.number}"
        self.order = lambda flats: flats
        self.cached = None  # results to show in place of `flats`
        self.visits, self._linked = 0, {}
        self.url = server.on("/to-rent", self.results)
        server.on("*", self._advert)
        self.hook = server.on("/hook", "ok")
        subscribe(installation, self.hook)

    def fill(self, count):
        self.flats = [Flat(number) for number in reversed(range(count))]
        return self

    async def crawl(self, **options):
        self.clock.advance(minutes=10)
        return await crawl(self.installation, self.url, **options)

    async def check(self):
        self.clock.advance(minutes=10)
        return await check(self.installation)

    async def poll(self):
        """The first is a sweep. Returns how many pages it read."""
        self.clock.advance(minutes=2)
        async with open_collector(self.installation) as collector:
            [feed] = await self.installation.writing(once.feeds_for, collector, [self.url], None)
            if not feed.every_seconds:
                await self.installation.writing(
                    schedule_feed, feed, timedelta(minutes=2), self.clock(), details=False
                )
            return sum(run.counts["pages"] for _, run in await once.whatever_is_due(collector))

    @property
    def alerts(self):
        sent = [request.json for request in self.server.received if request.path == "/hook"]
        return [(one["type"], one["property"]["price"]) for one in sent if one["type"] != "notice"]

    @property
    def stored(self):
        return rows(self.installation, listings)

    def page_of(self, flat, canonical=True):
        own = f'<link rel="canonical" href="{self.server.url}{self.link(flat)}">' if canonical else ""
        return document(f"{flat.bedrooms} bedroom flat to rent", flat.facts + flat.page_note, own)

    async def results(self, request):
        number, size = int(request.query.get("page", 1)), self.page_size
        self.visits += number == 1
        flats, cards = self.order(self.cached or self.flats), ""
        for flat in flats[size * (number - 1) : size * number]:
            self._linked[link := self.link(flat)] = flat
            title = f"{flat.bedrooms} bedroom flat to rent"
            cards += f'<div class="card"><h2><a href="{link}">{title}</a></h2>{flat.facts}</div>'
        has_more = size * number < len(flats) and number < self.most_pages
        onward = f'<a rel="next" href="/to-rent?page={number + 1}">Next</a>' if has_more else ""
        title = f"{len(flats) if self.states_total else ''} flats to rent in Leeds"
        return document(title, f"<section>{cards or '<p>No results found.</p>'}</section>{onward}")

    async def _advert(self, request):
        linked = self._linked.get(request.rel_url.raw_path_qs)
        live = [flat for flat in self.flats if linked and flat.number == linked.number]
        return self.page_of(live[0]) if live else Reply(status=404)
