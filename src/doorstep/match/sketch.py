"""The little of a listing that matching compares, worked out once and stored."""

import re
import struct
import zlib
from dataclasses import dataclass
from datetime import date, datetime

import orjson

from doorstep.match.text import comparison_text, phrase_sample, says_new_building
from doorstep.model import Listing
from doorstep.model.listing import split_content_id
from doorstep.model.money import per_period
from doorstep.model.text import fold
from doorstep.places.address.parser import Address, parse_address
from doorstep.store.schema.columns import NO_HEADER

PRICES_KEPT = 8
PHOTO_URLS_KEPT = 4
NEW = 9999
NEW_FOR_YEARS = 5
ROUND_PRICE, ODD_PRICE = 40, 500  # in `_steps`
_PRICE_STEPS: list[int] = [step * 10**power for power in range(10) for step in (1, 5, 25)]
# How far from the home a point may lie, in metres. A point of unstated precision is trusted to its street.
_SPREAD = {"exact": 0, "street": 150, None: 150, "neighbourhood": 3000, "city": 30000}
_AFTER_FILE_NAME = re.compile(r"^([^?]*\.(?:jpe?g|png|webp|avif))\?.*", re.IGNORECASE)
_NOT_A_WORD = re.compile(r"[\W_]+")


@dataclass(slots=True, eq=False)
class Sketch:
    source: str
    transaction: str | None
    property_type: str | None
    currency: str | None
    prices: list[float]  # the present one, then earlier ones; rents are by the month
    round_price: bool
    area: float | None
    bedrooms: int | None
    rooms: float | None
    bathrooms: float | None
    floor: int | None
    country: str | None
    city: str
    places: list[str]  # those inside the city, the most specific first
    postcode: str
    point: list[float] | None  # latitude, longitude, spread
    agent: str
    reference: str
    day: int | None  # the portal's date, as an ordinal
    title: str
    photo_urls: list[int]
    row_key: int  # shared only by a file's rows that repeat one advert; else 0
    address: Address
    phrases: tuple[int, ...]
    page: int = 0  # a hash of its URL
    built: int | None = None  # the year, or NEW where the advert's words say that the building is
    odd_price: bool = False
    # What follows is read from other tables, and is not part of the stored form.
    id: int = 0
    property_id: int | None = None
    founded: int | None = None  # the property that was made for this listing, if one was
    photos: tuple[int, ...] = ()
    since: datetime | None = None  # the start of its time on the market
    removed_at: datetime | None = None
    submitted: bool = False  # to the gate, so its small differences may be meant to hide a copy


_BEFORE_ADDRESS = Sketch.__slots__[: Sketch.__slots__.index("address")]
# Each has a default, so a sketch that was stored without it is still read.
_AFTER_PHRASES = Sketch.__slots__[Sketch.__slots__.index("phrases") + 1 : Sketch.__slots__.index("id")]


def sketch_of(listing: Listing, earlier: Sketch | None = None) -> Sketch:
    """Reduce a listing to the values that matching compares.

    `earlier` is the listing's last sketch: its prices are kept, so that a price cut undoes no match.
    """
    names = [name for name in (listing.neighbourhood, *listing.places, listing.city) if name]
    city = fold(listing.places[-1] if listing.places else listing.city or "")
    prices = [float(per_period(listing.price, listing.price_period, "month"))] if listing.price else []
    if earlier and (earlier.currency, earlier.transaction) == (listing.currency, listing.transaction):
        prices += [price for price in earlier.prices if price not in prices]
    amount, point = int(listing.price or 0), None
    if listing.latitude is not None and listing.longitude is not None:
        point = [round(listing.latitude, 5), round(listing.longitude, 5), _SPREAD[listing.geo_precision]]
    return Sketch(
        source=listing.source or "",
        transaction=listing.transaction,
        property_type=listing.property_type,
        currency=listing.currency,
        prices=prices[:PRICES_KEPT],
        round_price=len(str(amount).rstrip("0")) <= 2 or _steps(amount) < ROUND_PRICE,
        area=round(float(listing.area_m2), 2) if listing.area_m2 else None,
        bedrooms=listing.bedrooms,
        rooms=listing.rooms,
        bathrooms=listing.bathrooms,
        floor=listing.floor,
        country=listing.country,
        city=city,
        places=[name for name in dict.fromkeys(map(fold, names)) if name != city],
        postcode=_squeezed(listing.postcode),
        point=point,
        agent=" ".join(_NOT_A_WORD.split(fold(listing.agent or ""))).strip()[:40],
        reference=_reference(listing.reference),
        day=listing.listed_at.toordinal() if listing.listed_at else None,
        title=comparison_text(listing.title)[:80],
        photo_urls=[_photo_name(url) for url in listing.photos[:PHOTO_URLS_KEPT]],
        row_key=_row_key(listing),
        address=parse_address(listing.address, listing.country, names),
        phrases=phrase_sample(listing.description),
        page=zlib.crc32(listing.url.partition("#")[0].encode(errors="replace")) if listing.url else 0,
        built=listing.year_built or (NEW if says_new_building(listing.title, listing.description) else None),
        odd_price=_steps(amount) >= ODD_PRICE,
    )


def pack(sketch: Sketch) -> bytes:
    before, after = ([getattr(sketch, name) for name in names] for names in (_BEFORE_ADDRESS, _AFTER_PHRASES))
    facts = orjson.dumps([*before, "|".join(sketch.address), *after])
    return zlib.compress(facts, wbits=NO_HEADER) + struct.pack(f"<{len(sketch.phrases)}I", *sketch.phrases)


def unpack(packed: bytes) -> Sketch:
    stream = zlib.decompressobj(NO_HEADER)
    values = orjson.loads(stream.decompress(packed))
    phrases = stream.unused_data
    at = len(_BEFORE_ADDRESS)
    values[at : at + 1] = (
        Address._make(values[at].split("|")),
        struct.unpack(f"<{len(phrases) // 4}I", phrases),
    )
    return Sketch(*values)


def is_new(sketch: Sketch) -> bool:
    """Whether its building was new when it was advertised."""
    seen = date.fromordinal(sketch.day) if sketch.day and sketch.built else sketch.since
    return bool(sketch.built and seen and sketch.built >= seen.year - NEW_FOR_YEARS)


def follows(old: Sketch, new: Sketch) -> bool:
    """Whether one had left the market when the other came."""
    return bool(old.removed_at and new.since and old.removed_at <= new.since)


def side_by_side(a: Sketch, b: Sketch) -> bool:
    return a.source == b.source and not follows(a, b) and not follows(b, a)


def _steps(price: int) -> int:
    """Count a price in the roundest step that divides it: 1250 is 5 steps, 1725 is 69, and 1387 is 1387."""
    return price // max(step for step in _PRICE_STEPS if not price % step)


def _row_key(listing: Listing) -> int:
    """A hash by which repeats of one row of a file are known, or 0.

    A scraper saves a promoted advert once a page. With no address or size, rows are alike by chance.
    """
    parts = split_content_id(listing.external_id or "")
    if not (parts and listing.address and listing.area_m2):
        return 0
    stated = (listing.source, parts[0], listing.description, listing.agent, listing.photos[:1])
    return zlib.crc32(ascii(stated).encode())


def _photo_name(url: str) -> int:
    """A hash of a photo's URL up to its file name, as a query after that only asks for a size."""
    return zlib.crc32(_AFTER_FILE_NAME.sub(r"\1", url).encode(errors="replace"))


def _squeezed(text: str | None) -> str:
    return _NOT_A_WORD.sub("", fold(text or ""))[:40]


def _reference(text: str | None) -> str:
    """An agent's reference in plain form, or "" for one such as `N/A` or `12` that names no one home."""
    reference = _squeezed(text).removeprefix("ref")
    return reference if len(reference) >= 3 and re.search("[1-9]", reference) else ""
