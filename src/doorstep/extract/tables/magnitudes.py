"""The unit and scale of a column's numbers, from its header or else from their size."""

import logging
import re
from collections.abc import Mapping
from statistics import median

from doorstep import normalise
from doorstep.extract.tables.price_levels import COUNTED_IN_LAKHS
from doorstep.model import DoorstepError, Remedy, Transaction
from doorstep.normalise import Locale
from doorstep.normalise.areas import usual_area_unit
from doorstep.normalise.labels import split_words
from doorstep.places.exchange import per_dollar

log = logging.getLogger(__name__)

# Floor area for each bedroom: few homes have over 120 m² of it, or under 250 sq ft.
_MOST_M2, _LEAST_FT2 = 120, 250
_COUNTED_IN_WAN = {"CNY": 10_000, "TWD": 30_000, "JPY": 50_000}  # with a price that no home is sold under
_ENOUGH = 20
_LEAST_DOLLARS = 10  # of any rent
_SCALE_SIGN = re.compile(r"[万萬]|만 ?원|thousands|x ?1[.,]?000\b|(?<![\d.,])['(]000s?\)")


def scale_in(text: str, locale: Locale) -> int:
    """The multiplier that a text names: 100,000 for `Price (lakhs)`. The `m` of `€/m²` is no million."""
    flat = normalise.flatten(split_words(text))
    if found := _SCALE_SIGN.search(flat):
        return 10_000 if found[0][0] in "万萬만" else 1000
    hits = [hit for hit in locale.words.multipliers.scan(flat) if flat[: hit.start][-1:] not in ("/", ".")]
    return next((int(hit.meaning) for hit in hits if flat[hit.end :][:1] not in ("2", ".")), 1)


def area_unit(headers: Mapping[str, str], samples: Mapping[str, list[str]], locale: Locale) -> str | None:
    """The unit of areas that state none, if not their country's. Both mappings are by field."""
    if locale.country and usual_area_unit(locale.country) == "m2":
        return None
    if stated := locale.words.units.find(split_words(headers.get("area_m2", ""))):
        return stated if stated == "ft2" else None
    area = _median(samples.get("area_m2", []), "area_m2", locale)
    bedrooms = _median(samples.get("bedrooms", []), "bedrooms", locale)
    if area is None or bedrooms is None:
        return None
    each = area / max(bedrooms, 1)
    return "ft2" if each >= _LEAST_FT2 else "m2" if each <= _MOST_M2 and area < _LEAST_FT2 else None


def is_price_per_area(prices: list[str], totals: list[str], areas: list[str], locale: Locale) -> bool:
    """Whether the column that is headed as the price, times the area, gives another."""
    price, total = (_median(values, "price", locale) for values in (prices, totals))
    area = _median(areas, "area_m2", locale)
    return bool(price and total and area and area > 20 and 0.5 < total / (price * area) < 2)


def customary_scale(prices: list[str], locale: Locale, transaction: Transaction | None) -> int:
    """10,000 for East Asian sale prices that leave their 万 to the page's layout, and otherwise 1."""
    most = _COUNTED_IN_WAN.get(locale.currency or "", 0) if transaction == "sale" else 0
    return 10_000 if 1 < (_median(prices, "price", locale) or 0) < most else 1


def lacks_its_scale(header: str, prices: list[str], locale: Locale, transaction: Transaction | None) -> bool:
    """Whether prices are too small to be whole, and nothing gives their scale. Warns if so."""
    is_large = transaction == "sale" or locale.currency in COUNTED_IN_LAKHS
    least = 1000 if is_large else min(_LEAST_DOLLARS * (per_dollar(locale.currency) or 10), 1000)
    if len(prices) < _ENOUGH or not 1 < (usual := _median(prices, "price", locale) or 0) < least:
        return False
    cause = f"Column {header!r} is not read as the price, as no home costs {usual:g}."
    scale = f"Put its scale in its header, such as '{header} (thousands)', or"
    remedy = Remedy(
        f"{scale} name it as the price to take it as it is.",
        in_terminal=f"{scale} add --map '{header}=price' to take it as it is.",
        on_page=f"{scale} choose price for it under “Columns” to take it as it is.",
    )
    log.warning("%s", DoorstepError(cause, remedy))
    return True


def _median(values: list[str], field: str, locale: Locale) -> float | None:
    """The median of a column's first prices, or else of the numbers that its values start with."""
    if field == "price":
        numbers = [price.amount for text in values[:50] if (price := normalise.read_price(text, locale))]
    else:
        words = (text.split()[0] for text in values[:50])
        numbers = [number for word in words if (number := normalise.read_number(word, locale)) is not None]
    return float(median(numbers)) if numbers else None
