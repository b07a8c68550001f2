"""Statistics and valuations that count homes, not adverts."""

from doorstep.market.periods import SPANS, Span
from doorstep.market.places import find_place_key, place_names
from doorstep.market.price_index import IndexPoint, price_index
from doorstep.market.rows import MarketRow, children, every_row, latest_period, series
from doorstep.market.terms import PriceTerms
from doorstep.market.update import update_market

__all__ = [
    "SPANS",
    "IndexPoint",
    "MarketRow",
    "PriceTerms",
    "Span",
    "children",
    "every_row",
    "find_place_key",
    "latest_period",
    "place_names",
    "price_index",
    "series",
    "update_market",
]
