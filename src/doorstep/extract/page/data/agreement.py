"""What a list's JSON keys mean, by how their values agree with what its cards show.

That outranks a key's name, and carries over to the records that have no card: `price` may be in cents or
include the charges, and the right value may stand under a name that nobody could know.
"""

from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from doorstep.extract.page.data.records import Record
from doorstep.extract.page.fields.claims import Claim, Claims, vote
from doorstep.extract.page.fields.evidence import VISIBLE, Evidence, Origin

MOST_SAMPLES, MOST_KEYS, DEEPEST = 10, 150, 4

# What a key's number may have to be multiplied by: for cents, and for square feet.
_SCALES = {"price": (1, 0.01), "area_m2": (1, 0.09290304), "bedrooms": (1,), "rooms": (1,), "bathrooms": (1,)}
_TEXTS = ("address", "title")
_SHOWN = VISIBLE | {Origin.ICON}

Path = tuple[Origin, str]
Values = dict[Path, str | float]


def name_keys(results: list[tuple[list[Record], Claims]]) -> None:
    """Corrects and completes the claims of each result whose price is not on the screen."""
    results = [(records, claims) for records, claims in results if records]
    unseen = [result for result in results if _shown(result[1], "price") is None]
    if not unseen or len(results) - len(unseen) < 2:
        return
    seen = [result for result in results if _shown(result[1], "price")][:MOST_SAMPLES]
    samples = [(_values_of(records), claims) for records, claims in seen]
    named = {field: key for field in (*_SCALES, *_TEXTS) if (key := _agreeing_key(field, samples))}
    if named.get("address") == named.get("title"):  # the address was only part of a headline
        named.pop("address", None)
    misnamed = {field: _disagreeing_keys(field, [claims for _, claims in seen]) for field in _SCALES}
    for records, claims in unseen:
        values = _values_of(records)
        for field, paths in misnamed.items():
            if paths and field in claims:
                claims.by_field[field] = [one for one in claims.by_field[field] if _path_of(one) not in paths]
        for field, (path, scale) in named.items():
            if value := _scaled(field, values.get(path), scale):
                claims.add(field, value, Evidence(*path).of("key.agrees_with_the_cards"))
        _share_terms(seen[0][1], claims)


def _shown(claims: Claims, field: str) -> Any:
    winner = vote([claim for claim in claims.by_field.get(field, ()) if claim.evidence.origin in _SHOWN])
    return winner and winner.value


def _agreeing_key(field: str, samples: list[tuple[Values, Claims]]) -> tuple[Path, float] | None:
    """The key and scale that give a field as nearly every card shows it, if the cards differ in it."""
    shown = [(values, value) for values, claims in samples if (value := _shown(claims, field))]
    agreed: dict[tuple[Path, float], list[Any]] = defaultdict(list)
    for values, value in shown:
        for path, written in values.items():
            for scale in _SCALES.get(field, (1,)):
                if _are_same(field, _scaled(field, written, scale), value):
                    agreed[path, scale].append(value)
    best = max(agreed, key=lambda key: len(agreed[key]), default=None)
    return best if best and len(agreed[best]) >= len(shown) * 0.8 and len(set(agreed[best])) > 1 else None


def _disagreeing_keys(field: str, seen: list[Claims]) -> set[Path]:
    verdicts: dict[Path, list[bool]] = defaultdict(list)
    for claims in seen:
        if value := _shown(claims, field):
            for claim in claims.by_field[field]:
                verdicts[_path_of(claim)].append(_are_same(field, claim.value, value))
    return {path for path, agreed in verdicts.items() if len(agreed) > 1 and not any(agreed)}


def _share_terms(seen: Claims, claims: Claims) -> None:
    """Give a price with no currency that of another card in the same list."""
    currency = seen.terms.get(_shown(seen, "price"), {}).get("currency")
    if currency and (price := claims.winner("price")) and "currency" not in claims:
        claims.terms.setdefault(price.value, {}).setdefault("currency", currency)


def _path_of(claim: Claim) -> Path:
    return claim.evidence.origin, claim.evidence.place


def _are_same(field: str, one: Any, other: Any) -> bool:
    if field == "area_m2" and one is not None:
        return bool(abs(one - other) < 1)
    return bool(one == other)


def _scaled(field: str, written: str | float | None, scale: float) -> Any:
    if written is None or isinstance(written, str) != (field in _TEXTS):
        return None
    if isinstance(written, str):
        return " ".join(written.split())
    if field == "price":
        return Decimal(f"{written * scale:.2f}".removesuffix(".00"))
    number = round(written * scale, 2)
    return int(number) if number % 1 == 0 and field != "area_m2" else None if field == "bedrooms" else number


def _values_of(records: list[Record]) -> Values:
    values: Values = {}
    for record in records:
        for path, value in _scalars(record.value, record.state and f"{record.state} ", 0):
            values.setdefault((record.origin, path), value)
            if len(values) >= MOST_KEYS:
                break
    return values


def _scalars(holder: dict[str, Any], path: str, depth: int) -> Iterator[tuple[str, str | float]]:
    for name, value in holder.items():
        value = value[0] if type(value) is list and len(value) == 1 else value
        if type(value) is dict and depth < DEEPEST:
            yield from _scalars(value, f"{path}{name}.", depth + 1)
        elif type(value) is str and len(value) < 200:
            is_number = len(value) < 16 and value.isascii() and value.replace(".", "", 1).isdigit()
            yield f"{path}{name}", float(value) if is_number else value
        elif type(value) in (int, float) and 0 <= value < 10**15:
            yield f"{path}{name}", value
