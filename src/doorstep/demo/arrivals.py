"""What goes on happening while the demo is open: new homes, second adverts and price cuts."""

import asyncio
from itertools import count
from random import Random

from sqlalchemy import Connection

from doorstep.catalog.feeds import find_feeds, update_feed
from doorstep.demo.adverts import PORTAL_NAMES, Advert, asking_price
from doorstep.demo.server import Simulator
from doorstep.store.home import Home

SECONDS_APART = 20


async def keep_arriving(home: Home, portals: Simulator) -> None:
    # What a feed's first sweep finds is no news, so nothing happens until every feed has had one.
    while not all(feed.primed_at for feed in await home.reading(find_feeds)):
        await asyncio.sleep(0.5)
    await home.writing(_read_details_from_now_on)
    dice = Random(portals.market.seed)
    for turn in count():
        first, second = dice.sample(PORTAL_NAMES, 2)
        if turn % 3 == 0:  # one that suits a saved search, on two portals: it makes one alert
            area, price = dice.randint(62, 78), dice.randrange(1900, 2500, 25)
            facts = {"property_type": "apartment", "bedrooms": 2, "bathrooms": 1, "area_m2": area}
            portals.add(second, same_home_as=portals.add(first, price=price, **facts))
        else:
            portals.add(first, transaction="rent" if dice.random() < 0.7 else "sale")
            _cut_price(portals, dice.choice(portals.adverts(second)[:10]))
        await asyncio.sleep(SECONDS_APART)


def _cut_price(portals: Simulator, advert: Advert) -> None:
    portals.reprice(advert, asking_price(advert.home, advert.price_at(portals.now()) * 0.95))


def _read_details_from_now_on(connection: Connection) -> None:
    for feed in find_feeds(connection):
        update_feed(connection, feed, details=True)
