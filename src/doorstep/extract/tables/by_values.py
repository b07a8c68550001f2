"""A second look at the columns: what their values show, where a header said nothing or misled."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import partial
from itertools import pairwise
from math import log10
from statistics import StatisticsError, correlation, median

from rapidfuzz import fuzz, process

from doorstep import normalise
from doorstep.extract.tables.columns import Column, label_of
from doorstep.extract.tables.contents import are_addresses, are_areas, fits, seems_to_hold
from doorstep.extract.tables.magnitudes import scale_in
from doorstep.extract.tables.text import clean, is_no_place
from doorstep.normalise import Locale
from doorstep.normalise.labels import split_words
from doorstep.places.towns import towns_named
from doorstep.places.towns.regions import regions_named

Numbers = list[float | None]  # one for each row

PLACES = ("address", "neighbourhood", "city")
IDENTIFYING = ("external_id", "url", "source")

_LOOSELY_NAMED = ("price", "area_m2", "bedrooms", "rooms", "bathrooms", *PLACES, "title", "property_type")
# Words that scrapers put around a field's name, and that leave it the same field.
_PADDING = re.compile(
    r"\b(?:min|minimum|minimo|lowest|low|from|start|starting|en|eng|english|clean|cleaned|parsed|raw|num|"
    r"numeric|number|nb|nr|n|int|float|str|string|text|txt|val|value|display|formatted|final|item|ad|advert|"
    r"listing|offer|card|flat|apartment|apt|house|home|property|prop|unit|of|in|the|info|local|main)\b",
    re.IGNORECASE,
)
_A_DATE = re.compile(r"date|datum|data|fecha|tarih|дата|dato|päivämäärä|日期", re.IGNORECASE)
_NO_AREA = re.compile(
    r"pri[cxsj]|pre[cçiz]|cen[ay]|rent|cost|fee|tax|dist|year|age\b|day|photo|im[ag]|score|count|view|id\b|"
    r"lot|land|terr|garden|balc|min|km",
    re.IGNORECASE,
)
_DAYS_ON_MARKET = re.compile(
    r"(?:.*\.)?(?:days? (?:on (?:the )?\w+|listed|online|active|since (?:listed|posted))|c?dom)",
    re.IGNORECASE,
)
_NO_CITY = re.compile(
    r"agen|broker|seller|owner|office|contact|branch|near|station|state|estado|provin|regi(?!o\d)|county|govern",
    re.IGNORECASE,
)
_OFTEN_MISSPELT = ("neighbourhood", "address")
_SIZING = ("price", "bedrooms", "rooms")
_ENOUGH = 12  # rows, for one column to bear another out


def reconsider(
    headed: list[Column], local: list[Column], sample: list[list[str]], locale: Locale
) -> list[Column]:
    """Map the columns again, in the light of their values.

    `headed` are the columns as first mapped, and `local` as mapped once the country was known.
    """
    headers = [column.header for column in headed]
    bare = _without_shared_prefixes(headers)
    cells = [[clean(row[at]) for row in sample] for at in range(len(headers))]
    samples = [list(filter(None, column)) for column in cells]
    fields = [column.field for column in headed]
    for at, values in enumerate(samples):
        if fields[at] in PLACES and not headed[at].by_user and values and all(map(is_no_place, values)):
            fields[at] = None
        if fields[at] == "area_m2" and _is_a_district(headed[at], values, locale):
            fields[at] = None if "neighbourhood" in fields else "neighbourhood"
    free = [at for at, column in enumerate(headed) if not (column.field or column.by_user) and samples[at]]

    def give(field: str, holds: Callable[[int], object]) -> None:
        if field not in fields:
            found = next((at for at in free if fields[at] is None and holds(at)), None)
            if found is not None:
                fields[found] = field

    def all_are(at: int, holds: Callable[[str, Locale], object]) -> bool:
        is_short = all(len(text) < 20 for text in samples[at])
        return is_short and all(holds(text, locale) for text in set(samples[at]))

    def give_named(field: str) -> None:
        give(
            field,
            lambda at: (
                field
                in (
                    local[at].field,
                    _loosely_named(headers[at], locale),
                    _loosely_named(bare[at], locale, is_cut=bare[at] != headers[at]),
                )
                and (values := [text for text in samples[at] if not (field in PLACES and is_no_place(text))])
                and fits(field, values, locale)
            ),
        )

    def says(field: str, at: int) -> bool:
        has_twin = samples.count(samples[at]) > 1 and any(map(str.isalpha, samples[at][0]))
        return has_twin and seems_to_hold(field, headers[at], samples[at][:30], locale, locale)

    if "address" not in fields and "street" in fields:
        fields[fields.index("street")] = "address"
    for field in dict.fromkeys([*(column.field for column in local), *_LOOSELY_NAMED]):
        if field and field not in IDENTIFYING:
            give_named(field)
    if "address" not in fields and "title" in fields:
        at = fields.index("title")
        fields[at] = "address" if not headed[at].by_user and are_addresses(samples[at], locale) else "title"
    for field in ("bedrooms", "rooms"):  # the first look takes no column that has a rival
        give(field, partial(says, field))
    give("currency", lambda at: "curr" in headers[at].lower() and all_are(at, normalise.read_currency))
    give("price_unit", lambda at: all_are(at, lambda text, _: _is_a_scale(text, locale)))
    give("price_period", lambda at: _follows_price(at, fields) and all_are(at, normalise.read_period))
    give("city", lambda at: not _NO_CITY.search(headers[at]) and _are_cities(samples[at], locale))
    give("listed_at", lambda at: _A_DATE.fullmatch(headers[at]) and _are_dates(samples[at], locale))
    if "area_m2" not in fields:
        known = {field: numbers_in(cells[at], locale) for at, field in enumerate(fields) if field in _SIZING}
        others = {at: numbers_in(cells[at], locale) for at in free if fields[at] is None}
        likeness = {at: _likeness_to_area(one, known) for at, one in others.items()}
        likely = [at for at in others if likeness[at] and not _NO_AREA.search(split_words(headers[at]))]
        give("area_m2", lambda at: at == max(likely, key=likeness.__getitem__, default=None))
    return [
        column if field == column.field else Column(column.header, field, by_values=True)
        for column, field in zip(headed, fields, strict=True)
    ]


def numbers_in(cells: Sequence[str], locale: Locale) -> Numbers:
    """The number in each cell, perhaps with its unit, or None."""
    prices = (normalise.read_number(text, locale) or _first_sum(text, locale) for text in cells)
    return [float(number) if number else None for number in prices]


def _first_sum(text: str, locale: Locale) -> Decimal | None:
    found = normalise.find_prices(text, locale) if 0 < len(text) < 30 else []
    return found[0].amount if found else None


def price_scale(columns: list[Column], sample: list[list[str]], locale: Locale) -> int:
    """The factor that prices are to be multiplied by, as another column shows it.

    10,000 for prices of 350 where another column has `350万`, or the price per m² that gives 3,500,000.
    """
    fields = [column.field for column in columns]
    if "price" not in fields or "price_unit" in fields:
        return 1

    def numbers(at: int) -> Numbers:
        return numbers_in([clean(row[at]) for row in sample[:30]], locale)

    at = fields.index("price")
    prices = numbers(at)
    written = [columns[at].header, *(row[at] for row in sample[:30])]
    if not any(prices) or median(filter(None, prices)) > 50_000:
        return 1
    if any(scale_in(text, locale) > 1 for text in written):
        return 1
    areas = numbers(fields.index("area_m2")) if "area_m2" in fields else [None] * len(prices)
    for other in (numbers(at) for at, field in enumerate(fields) if field is None):
        for factors in ([1.0] * len(prices), areas):
            rows = zip(prices, other, factors, strict=True)
            powers = [
                log10(one * by / price)
                for price, one, by in rows
                if price and one and by and price * one * by > 0
            ]
            power = round(median(powers)) if len(powers) >= 3 and len(set(prices)) > 2 else 0
            if 3 <= power <= 7 and sum(abs(one - power) < 0.02 for one in powers) >= 0.8 * len(powers):
                return int(10**power)
    return 1


def counts_rows(columns: list[Column], sample: list[list[str]]) -> bool:
    """Whether the ids are only 1, 2, 3, beside URLs that tell the rows apart."""
    if len(sample) < 3 or not has_small_ids(columns, sample):
        return False
    at = [column.field for column in columns].index("external_id")
    numbers = [int(row[at]) for row in sample]
    steps = (b in (a + 1, numbers[0]) and b != a for a, b in pairwise(numbers))  # each scrape counts afresh
    return not columns[at].by_user and numbers[0] <= 1 and all(steps)


def has_small_ids(columns: list[Column], sample: list[list[str]]) -> bool:
    """Whether the ids may be the scraper's own count, and not the portal's: its URLs lack them."""
    fields = [column.field for column in columns]
    if "external_id" not in fields or "url" not in fields:
        return False
    pairs = [(row[fields.index("external_id")].strip(), row[fields.index("url")].strip()) for row in sample]
    return (
        all(re.fullmatch("[0-9]{1,5}", number) for number, _ in pairs)
        and len({url for _, url in pairs if normalise.is_web_url(url)}) > 0.8 * len(pairs)
        and not all(normalise.external_id_of(url) == number for number, url in pairs if url)
    )


def days_on_market_at(columns: list[Column]) -> int | None:
    if any(column.field == "listed_at" for column in columns):
        return None
    named = (at for at, one in enumerate(columns) if _DAYS_ON_MARKET.fullmatch(_spaced(one.header)))
    return next((at for at in named if columns[at].field is None and not columns[at].by_user), None)


def _spaced(header: str) -> str:
    return re.sub("(?<=[a-z])(?=[A-Z])|[_-]", " ", header)


def _without_shared_prefixes(headers: list[str]) -> list[str]:
    """The headers without a word that opens a third of them, as `res` does in `res_price` and `res_type`."""
    split = [_spaced(header).partition(" ") for header in headers]
    counts = Counter(first for first, _, rest in split if rest and not _NO_CITY.search(first))
    least = max(3, len(headers) / 3)
    return [
        rest if rest and counts[first] >= least else one
        for one, (first, _, rest) in zip(headers, split, strict=True)
    ]


def _loosely_named(header: str, locale: Locale, *, is_cut: bool = False) -> str | None:
    """The field that a padded or misspelt header names: `Minimum Price`, `flat_area_clean`, `Nighberhood`."""
    bare = _PADDING.sub(" ", _spaced(header)).strip()
    label = label_of(bare, locale) if bare else None
    if not label and (
        near := process.extractOne(bare.lower(), _OFTEN_MISSPELT, scorer=fuzz.ratio, score_cutoff=78)
    ):
        return near[0] if near[0][0] == bare[0].lower() and " " not in bare else None
    if label and not is_cut and bare == _spaced(header) and label.field not in ("neighbourhood", "city"):
        return None  # the first look has judged it
    return label.field if label and label.field in _LOOSELY_NAMED else None


def _is_a_district(column: Column, values: list[str], locale: Locale) -> bool:
    """Whether a column holds neighbourhoods, though its many zeros for "none" looked like floor areas."""
    names = [text for text in values if not is_no_place(text)]
    is_so_headed = not column.by_user and _loosely_named(column.header, locale) == "neighbourhood"
    return is_so_headed and fits("neighbourhood", names, locale)


def _is_a_scale(text: str, locale: Locale) -> bool:
    """Whether a text is a multiplier, such as `lakh`. One Latin letter is not, as it may be a grade."""
    return len(text) > text.isascii() and text.rstrip(".").isalpha() and scale_in(text, locale) > 1


def _follows_price(at: int, fields: list[str | None]) -> bool:
    return "price" in fields[max(at - 2, 0) : at]


def _are_cities(values: list[str], locale: Locale) -> bool:
    """Whether the values are cities of one country. A column of mostly regions' names is not."""
    names = [text.replace("_", " ") for text in values[:50]]
    if not are_areas(values) or not (locale.country or len(set(names)) >= 3):
        return False
    found = ({town.country for town in towns_named(name, locale.country, 50_000)} for name in names)
    countries = Counter(country for some in found for country in some).most_common(1)
    if not countries or countries[0][1] <= 0.8 * len(names):
        return False
    return sum(countries[0][0] in regions_named(name) for name in set(names)) < len(set(names)) / 2


def _are_dates(values: list[str], locale: Locale) -> bool:
    """Whether the values are dates that vary. One date throughout is that of the scrape."""
    days = [normalise.read_date(text, locale) for text in values[:50]]
    return days.count(None) < 0.2 * len(days) and len(set(days)) > max(1, len(days) / 5)


def _likeness_to_area(numbers: Numbers, known: dict[str, Numbers]) -> float:
    """Score how much numbers look like floor areas, or 0 if they don't.

    Floor areas are of a home's size, and rise with its rooms and its price.
    """
    given = list(filter(None, numbers))
    if len(given) < max(_ENOUGH, len(numbers) / 2) or len(set(given)) < 8 or not 20 <= median(given) <= 400:
        return 0
    with_rooms = max(_agreement(numbers, known.get(name, [])) for name in ("bedrooms", "rooms"))
    with_price = _agreement(numbers, known.get("price", []))
    return with_rooms + with_price if with_rooms > 0.5 and with_price > 0.3 else 0


def _agreement(ones: Numbers, others: Numbers) -> float:
    pairs = [(log10(a), log10(b)) for a, b in zip(ones, others, strict=False) if a and b and min(a, b) > 0]
    try:
        return correlation([a for a, _ in pairs], [b for _, b in pairs]) if len(pairs) >= _ENOUGH else 0
    except StatisticsError:  # one of them is constant
        return 0
