"""Thirty days on portals that misbehave in every way at once, against what truly happened."""

from collections import Counter
from datetime import timedelta
from random import Random

from doorstep.collect.feeds import schedule_feed
from doorstep.collect.files.options import File, ImportOptions
from doorstep.collect.files.saved_pages import import_saved
from doorstep.demo.habits import first_id
from doorstep.demo.server import Simulator
from doorstep.jobs import once
from doorstep.jobs.pipeline import open_collector
from doorstep.store.schema.history import events, listings
from tests.support.alerting import subscribe
from tests.support.listings import rows
from tests.support.marks import sqlite_only

TURN = timedelta(hours=20)
TURNS = timedelta(days=30) // TURN
REST = timedelta(days=4)  # between two changes to one advert, so that each is owed an alert of its own
PAGE = 6
STOCK = {"canalside": 10, "keyring": 22, "gablestone": 10}


class Month:
    """Plays the advertisers, and writes down every alert that is owed."""

    def __init__(self, portals, seed):
        self.portals, self.dice, self.owed, self.touched = portals, Random(seed), [], {}
        for portal, count in STOCK.items():
            for days in range(count, 0, -1):
                portals.market.add(portal, portals.now() - timedelta(days=5 + days))
        canalside, keyring, gablestone = (portals[name].habits for name in STOCK)
        canalside.token, canalside.shuffles, canalside.serves_another = "query", True, True
        keyring.token, keyring.most_pages = "path", 3
        gablestone.hiccups = 1

    def turn(self, number):
        portals, dice = self.portals, self.dice
        if number == 12:
            portals["gablestone"].habits.redesign()
        if number == 24:
            portals["gablestone"].habits.token = "semicolon"
        for portal in STOCK:
            habits = portals[portal].habits
            habits.cached_at = None
            if number % 5 == 4 and portal != "canalside":
                habits.cached_at = portals.now() - 1.5 * TURN
                continue
            for _ in range(dice.choice([0, 0, 0, 1, 1])):
                self.owe("new", portals.add(portal))
            for act in dice.sample([self.cut, self.rise, self.offer, self.end, self.bump, self.rename], 2):
                act(portal)

    def owe(self, kind, listing):
        self.owed.append((kind, listing.id, self.portals.listing(listing).price))
        self.touched[listing.id] = self.portals.now()

    def pick(self, portal):
        """One whose card is in sight. Nothing but its next check would find a change to any other."""
        now, live = self.portals.now(), self.portals.listings(portal)
        in_sight = self.portals[portal].habits.in_order(live)[: 2 * PAGE]
        rested = [one for one in in_sight if now - self.touched.get(one.id, now - REST) >= REST]
        if not rested:
            return None
        self.touched[(listing := self.dice.choice(rested)).id] = now
        return listing

    def cut(self, portal):
        if listing := self.pick(portal):
            lowest = min(price for _, price in listing.prices)
            self.portals.reprice(listing, lowest - lowest // 20)
            self.owe("price_drop", listing)

    def rise(self, portal):
        if listing := self.pick(portal):
            self.portals.reprice(listing, listing.price_at(self.portals.now()) + 100)

    def offer(self, portal):
        now = self.portals.now()
        taken = [one for one in self.portals.listings(portal) if one.availability_at(now) == "under_offer"]
        in_sight = self.portals[portal].habits.in_order(self.portals.listings(portal))[: 2 * PAGE]
        if ripe := [one for one in taken if now - self.touched[one.id] >= REST and one in in_sight]:
            self.portals.let_offer_fall_through(ripe[0])
            self.owe("back", ripe[0])
        elif (listing := self.pick(portal)) and listing not in taken:
            self.portals.put_under_offer(listing)

    def end(self, portal):
        if listing := self.pick(portal):
            self.portals.remove(listing)

    def bump(self, portal):
        old = self.portals.listings(portal)[3:]
        for listing in self.dice.sample(old, min(PAGE, len(old))):
            self.portals[portal].habits.bump(listing, self.portals.now())

    def rename(self, portal):
        if portal == "gablestone" and (listing := self.pick(portal)):
            self.portals[portal].habits.edit_slug(listing, "just-reduced")
            self.portals[portal].habits.repost(listing)


def advert(url):
    return first_id(url.split("/")[4])


@sqlite_only
async def test_no_alert_is_false_missed_or_repeated(make_installation, clock, server):
    installation = make_installation(
        clock=clock,
        network={"delay": 0, "retries": 0},
        matching={"photos": 0},
        schedule={"sweep_every": "60h", "detail_wait": "1h"},
    )
    subscribe(installation, server.on("/hook", "ok"))
    async with Simulator(size=0, page_size=PAGE, clock=clock) as portals:
        month = Month(portals, seed=3)
        async with open_collector(installation) as collector:
            urls = [portals[name].search_url() for name in STOCK]
            for feed in await installation.writing(once.feeds_for, collector, urls, None):
                await installation.writing(schedule_feed, feed, TURN, clock())
            for number in range(TURNS + 4):
                if 0 < number <= TURNS:
                    month.turn(number)
                if number == 18:  # somebody saves a new advert's page just before the poll
                    month.owe("new", listing := portals.add("gablestone"))
                    url = portals["gablestone"].url + portals["gablestone"].habits.with_links(listing.path)
                    page = (await collector.client.get(url)).body
                    import_saved(installation, [File("This page", page, ImportOptions(url=url))], clock())
                await once.whatever_is_due(collector)
                clock.advance(seconds=TURN.total_seconds())
                for site in portals.sites.values():
                    site.habits.cached_at = None
        live = {listing.id for listing in portals.listings()}

    alerts = [request.json for request in server.received if request.json["type"] != "notice"]
    sent = Counter((one["type"], advert(one["url"]), one["property"]["price"]) for one in alerts)
    owed = Counter(month.owed)
    assert {"false or repeated": sent - owed, "missed": owed - sent} == {
        "false or repeated": {},
        "missed": {},
    }
    assert min(Counter(kind for kind, *_ in owed).values()) >= 5

    active = [row for row in rows(installation, listings) if row.status == "active"]
    assert max(Counter(advert(row.url) for row in active if advert(row.url) in live).values()) == 1
    arrivals = rows(installation, events, events.c.kind == "listed", ~events.c.silent)
    assert len(arrivals) == sum(kind == "new" for kind, *_ in owed)  # what the market counts as new
