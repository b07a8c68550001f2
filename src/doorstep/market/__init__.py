"""Statistics and valuations that count homes, not adverts."""

from doorstep.market.periods import SPANS, Span
from doorstep.market.places import find_place_key, place_names
from doorstep.market.price_index import IndexPoint, price_index
from doorstep.market.rows import MarketRow, children, every_row, last_collected, latest_period, series
from doorstep.market.terms import PriceTerms
from doorstep.market.update import catch_up, update_market
from doorstep.market.yields import Yield, rental_yields

__all__ = [
    "SPANS",
    "IndexPoint",
    "MarketRow",
    "PriceTerms",
    "Span",
    "Yield",
    "catch_up",
    "children",
    "every_row",
    "find_place_key",
    "last_collected",
    "latest_period",
    "place_names",
    "price_index",
    "rental_yields",
    "series",
    "update_market",
]
