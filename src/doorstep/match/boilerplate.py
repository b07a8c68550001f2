"""Finds what an advert shares with other homes: boilerplate, logos, renders and stock titles."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from doorstep.match.sketch import Sketch

PHOTO_DISTANCE = 22  # of 128 bits; unrelated photos differ in about 64
# A photo on more of one portal's live adverts than this shows the development, not the home.
MOST_LIVE_COPIES = 3
# Likewise a text that one portal shows at more prices than this. Copies at one price are re-posts.
MOST_LIVE_PRICES = 2


@dataclass(slots=True)
class Common:
    """The parts of one advert that say nothing about which home it is."""

    phrases: set[int] = field(default_factory=set)
    photos: set[int] = field(default_factory=set)
    photo_urls: set[int] = field(default_factory=set)
    title: bool = False
    reference: bool = False
    new_building: bool = False
    shared_with: list[Sketch] = field(default_factory=list)  # those that have a photo, or much text, of these


def copies(photos: Sequence[int], others: Sequence[int]) -> set[int]:
    """Those of `photos` that `others` has a copy of."""
    return {one for one in photos for other in others if (one ^ other).bit_count() <= PHOTO_DISTANCE}


def same_text(phrases: Collection[int], other: Sketch) -> bool:
    return len(set(phrases).intersection(other.phrases)) > len(phrases) * 0.75


def most_on_one_portal(sketches: Iterable[Sketch], reposts: Collection[Sketch]) -> int:
    """How many homes are live. Of `reposts`, those at one price count only as far as they came together."""
    offers: dict[tuple[str, object], Counter[object]] = defaultdict(Counter)
    for one in sketches:
        if not one.removed_at:
            offers[one.source, tuple(one.prices[:1]) if one in reposts else one][one.since] += 1
    homes: Counter[str] = Counter()
    for (source, _), arrivals in offers.items():
        homes[source] += max(arrivals.values())
    return max(homes.values(), default=0)


def common_parts(
    sketch: Sketch, candidates: Sequence[Sketch], other_properties: Collection[Sketch]
) -> Common:
    """What an advert shares with other homes' adverts, and so can't be evidence of a match.

    `other_properties` are those of the candidates that are evidently not the sketch's own.
    """
    common = Common()
    phrases, urls = set(sketch.phrases), set(sketch.photo_urls)
    for other in other_properties:
        shared = phrases.intersection(other.phrases) if phrases else phrases
        same_reference = other.reference == sketch.reference != ""
        common.phrases |= shared
        common.title = common.title or other.title == sketch.title
        common.reference = common.reference or same_reference
        if same_reference or len(shared) > len(other.phrases) / 4:
            common.shared_with.append(other)
    for other in _price_list(sketch, phrases, candidates):
        common.phrases |= phrases.intersection(other.phrases)
        common.shared_with.append(other)
    if sketch.photos:
        shown = {other: copies(sketch.photos, other.photos) for other in (sketch, *candidates)}
        common.photos = _stock(shown, other_properties)
        common.shared_with += [other for other in candidates if shown[other] & common.photos]
    if urls:
        shown = {other: urls.intersection(other.photo_urls) for other in (sketch, *candidates)}
        common.photo_urls = _stock(shown, other_properties)
        common.shared_with += [other for other in candidates if shown[other] & common.photo_urls]
    return common


def _price_list(sketch: Sketch, phrases: set[int], candidates: Sequence[Sketch]) -> list[Sketch]:
    """The candidates with this text, if one portal has it live at several prices."""
    if not phrases:
        return []
    alike = [other for other in candidates if same_text(phrases, other)]
    offers = {(one.source, *one.prices[:1]) for one in (sketch, *alike) if not one.removed_at}
    prices = Counter(offer[0] for offer in offers)
    return alike if max(prices.values(), default=0) > MOST_LIVE_PRICES else []


def _stock(shown: Mapping[Sketch, set[int]], other_properties: Collection[Sketch]) -> set[int]:
    showing = defaultdict(set)
    for one, photos in shown.items():
        for photo in photos:
            showing[photo].add(one)
    overused = {
        photo
        for photo, those in showing.items()
        if len(those) > MOST_LIVE_COPIES and most_on_one_portal(those, those) > MOST_LIVE_COPIES
    }
    return overused.union(*(shown[other] for other in other_properties))
