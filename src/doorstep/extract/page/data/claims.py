"""What one JSON record claims about its listing, whether it is JSON-LD, microdata or an app's state."""

import html
import re
from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import Any

from doorstep.extract.page.data.keys import Key, as_inherited, as_label, names
from doorstep.extract.page.data.records import Record
from doorstep.extract.page.data.schema_org import types_of
from doorstep.extract.page.dom.view import View
from doorstep.extract.page.fields.claims import Claims
from doorstep.extract.page.fields.evidence import Evidence
from doorstep.extract.page.fields.photos import photos_in_json
from doorstep.extract.page.fields.positions import position_of
from doorstep.extract.page.fields.visible import claim_sizes
from doorstep.normalise import read_period
from doorstep.normalise.areas import usual_area_unit
from doorstep.normalise.labels import split_words

SHORTEST_DESCRIPTION, LONGEST_LINE = 25, 200

_TEXTS = ("address", "neighbourhood", "city", "locality", "title", "description", "agent")
_UNIT_CODES = {"MTK": "m2", "FTK": "sqft", "YDK": "sq yd", "ACR": "acre", "HAR": "ha"}
_TAG = re.compile(r"<(br|/p|/li|/div)\b[^<>]*>|</?[a-zA-Z][^<>]*>")
_MACHINE_NUMBER = re.compile(r"\d{1,15}\.(?:\d{1,2}|\d{4,9}|\d{1,15}E\d)")  # "950.000" may be thousands
_CHOICES = ("currency", "price_period", "transaction", "property_type", "availability", "country")

Values = Mapping[str, Any]

DEEPEST = 5
MOST_FACTS, LONGEST_FACT = 6, 14

_NESTED = (dict, list)
_AREAS = ("area_m2", "plot_m2")
_PLACES = ("address", "neighbourhood", "city")
_LISTED = ("price", "area_m2", "address", "position")  # of several such objects, the first is the main one
_APPROXIMATE = re.compile("approx|fuzz|obfuscat|blur", re.IGNORECASE)
_SCHEMA_TYPES = {"SingleFamilyResidence": "house", "House": "house", "Apartment": "apartment", "Room": "room"}


def readings_of(
    reading: View, field: str, item: Any, name: str, owner: Values
) -> Iterator[tuple[Values, str]]:
    """Each way to read the value of the key `name` in `owner`, with the feature of any doubt about it."""
    if field in _TEXTS:
        yield _text(field, item), ""
    elif field in _CHOICES:
        yield reading.field(field, str(item)), ""
    elif field == "price":
        yield _price(reading, item, name, owner), ""
    elif field in ("area_m2", "plot_m2"):
        yield from _areas(reading, field, item, _unit_in(reading, owner) or name)
    elif field != "floor" or item not in (0, "0"):  # as often "not given" as the ground floor
        yield reading.field(field, item, name), ""


def plain_text(text: str) -> str:
    """A text from JSON without its tags and entities."""
    if "&" in text:
        text = html.unescape(text)
    if "<" in text:
        text = _TAG.sub(lambda tag: "\n" if tag[1] else "", text)
    return text.strip()


def _text(field: str, item: Any) -> Values:
    if not isinstance(item, str) or item.isdigit() or item.startswith(("http", "$", "/")):  # an id or a link
        return {}
    text = plain_text(item)
    if field == "description":
        return {field: text} if len(text) >= SHORTEST_DESCRIPTION else {}
    return {field: " ".join(text.split())} if 0 < len(text) <= LONGEST_LINE else {}


def _price(reading: View, item: Any, name: str, owner: Values) -> Values:
    if type(item) is int and name.endswith(("cents", "Cents")):
        item = Decimal(item) / 100
    is_number = isinstance(item, str) and _MACHINE_NUMBER.fullmatch(item)
    values = reading.field("price", float(item) if is_number else item, name)
    if values and (unit := _unit_in(reading, owner.get("referenceQuantity") or owner)):
        return {"price_period": reading.remembered(read_period, unit), **values}
    return values


def _areas(reading: View, field: str, item: Any, label: str) -> Iterator[tuple[Values, str]]:
    locale = reading.locale
    values = reading.field(field, item, label)
    is_metric = locale.country is not None and usual_area_unit(locale.country) == "m2"
    if is_metric or not values or reading.words.units.find(split_words(f"{label} {item}")):
        yield values, ""
    else:  # the unit is a guess, so the other reading may still confirm a visible figure
        yield reading.field(field, item, "m2"), "key.other_unit"
        yield values, "key.usual_unit" if locale.country else "key.guessed_unit"


def _unit_in(reading: View, owner: Any) -> str:
    if isinstance(owner, dict):
        for name, unit in owner.items():
            if type(unit) is str and reading.keys[name].is_unit:
                return _UNIT_CODES.get(unit, unit).replace("_", " ")
    return ""


def claim_record(reading: View, record: Record, claims: Claims, tie: str = "record.own") -> None:
    """Add what a JSON record says of its listing to the claims.

    `tie` is the feature that says how the record is known to be about this listing.
    """
    _Walk(reading, record, claims, Evidence(record.origin).of(tie)).object(record.value, None, "", 0)


class _Walk:
    def __init__(self, reading: View, record: Record, claims: Claims, evidence: Evidence) -> None:
        self.reading, self.claims, self.base = reading, claims, evidence
        self.prefix = record.state and f"{record.state} "
        self.cache = record.holder if isinstance(record.holder, dict) else {}  # Apollo refers into this
        self.keys = reading.keys
        self.seen: set[int] = set()

    def object(self, value: dict[str, Any], above: Key | None, path: str, depth: int) -> None:
        if isinstance(reference := value.get("__ref"), str) and isinstance(self.cache.get(reference), dict):
            value = self.cache[reference]
        if id(value) in self.seen or depth > DEEPEST:
            return
        self.seen.add(id(value))
        if "@type" in value and not self.typed(value, path):
            return
        position: dict[str, Any] = {}
        keys = self.keys
        for name, item in value.items():
            if item is None:
                continue
            key, is_nested = keys[name], type(item) in _NESTED
            if not (is_nested or key.field or key.is_wrapper) or item == "":
                continue
            if key.is_wrapper and above is not None and above.field not in (None, "title", "position"):
                key = as_inherited(above)
            elif above is not None and above.field in _AREAS and key.field == "area_m2" and key.trust < 1:
                key = as_inherited(above)  # {"plot": {"size": 700}}
            elif key.is_elsewhere or (key.is_vague and depth > 1 and not is_nested):
                continue
            if not is_nested and key.field in ("latitude", "longitude"):
                position.setdefault(key.field, item)
            elif key.field or is_nested:
                self.member(value, item, key, path + name, depth)
        if len(position) == 2:
            self.add("position", position_of(**position), f"{path}lat", depth)
            said = (
                item if type(item) is str else name
                for name, item in value.items()
                if item is True or type(item) is str
            )
            if any(len(text) < 40 and _APPROXIMATE.search(text) for text in said):
                self.add("geo_precision", "neighbourhood", f"{path}lat", depth)

    def typed(self, value: dict[str, Any], path: str) -> bool:
        """Takes what a schema.org type says. False for a node that is not about the home."""
        types = types_of(value)
        if {"RealEstateAgent", "Organization", "Person", "LocalBusiness"}.issuperset(types) and types:
            self.advertiser(value, path)
            return False
        for name in types:
            self.add("property_type", _SCHEMA_TYPES.get(name), f"{path}@type", 0, "key.schema_type")
        return not {"BreadcrumbList", "WebSite", "ItemList", "ImageObject"}.intersection(types)

    def member(self, owner: dict[str, Any], item: Any, key: Key, path: str, depth: int) -> None:
        if key.is_advertiser and type(item) in _NESTED:
            self.advertiser(item[0] if type(item) is list and item else item, f"{path}.")
        elif key.field == "photos":
            photos = photos_in_json(self.reading.document, item)
            evidence = self.evidence(path, depth).times(0.5 + min(len(photos), 50) / 50)
            self.claims.add("photos", photos or None, evidence)
        elif type(item) is dict:
            if (
                key.field == "rooms"
                and type(name := item.get("name")) is str
                and item.get("value") not in (0, "0")
            ):
                key = self.keys[name] if self.keys[name].field == "bedrooms" else key  # says which it counts
            self.object(item, key if key.field else None, f"{path}.", depth + 1)
        elif type(item) is list:
            self.items(owner, item, key, path, depth)
        elif key.field == "position":
            north, _, east = str(item).partition(",")
            self.add("position", position_of(north, east), path, depth)
        elif key.field:
            self.scalar(owner, item, key, path, depth)

    def items(self, owner: dict[str, Any], items: list[Any], key: Key, path: str, depth: int) -> None:
        if not items:
            return
        if type(items[0]) is not dict:
            if key.field == "position" and len(items) == 2:  # GeoJSON puts the longitude first
                self.add("position", position_of(items[1], items[0]), path, depth, "key.bare_point")
            elif key.field and type(items[0]) is not list:
                self.member(owner, items[0], key, path, depth)
            elif type(items[0]) is str:
                self.facts(items[:MOST_FACTS], path)
            return
        objects = [item for item in items[:100] if type(item) is dict]
        if key.field in _PLACES and len(objects) > 1:
            chain = [name for item in objects if isinstance(name := item.get("name"), str)]
            self.add("address", ", ".join(reversed(chain)) or None, path, depth, "key.chain_of_places")
            return
        pairs = [item for item in objects if self.pair(item, path, depth)]
        if not pairs and (len(objects) == 1 or key.field in _LISTED):
            self.object(objects[0], key if key.field else None, f"{path}.", depth + 1)

    def facts(self, texts: list[Any], path: str) -> None:
        """Claim the sizes in a list of texts that are ready for a card, such as `["2 rooms", "51 m²"]`."""
        for text in texts:
            if type(text) is str and len(text) <= LONGEST_FACT and text[:1].isdigit():
                kinds = self.reading.kinds_in(text)
                claim_sizes(
                    self.reading, text, kinds, self.claims, self.evidence(path, 0).of("key.fact_as_text")
                )

    def pair(self, item: dict[str, Any], path: str, depth: int) -> bool:
        """Read an object such as `{"name": "Bedrooms", "value": 3}`, and return whether it was one."""
        value = next((found for found in map(item.get, names()["pair_values"]) if found is not None), None)
        if value is None:
            return False
        labels = [label for label in map(item.get, names()["pair_names"]) if isinstance(label, str)]
        for label in labels:
            key = self.keys[label]
            if key.field and key.field not in ("title", "description"):
                self.member(item, value, as_label(key), f"{path}.{label}", depth)
                break
        return bool(labels)

    def scalar(self, owner: dict[str, Any], item: Any, key: Key, path: str, depth: int) -> None:
        for values, doubt in readings_of(self.reading, key.field or "", item, path.rpartition(".")[2], owner):
            if values:
                evidence = self.evidence(path, depth, key.trust).of(doubt, doubt)
                if key.is_base_rent and "price" in values:
                    self.claims.bases.add(values["price"])
                is_vague_kind = key.is_vague and key.field == "property_type"
                self.claims.add_all(values, evidence.of("key.vague_kind", is_vague_kind))

    def advertiser(self, value: Any, path: str) -> None:
        if isinstance(value, dict):
            name = next((value[key] for key in ("name", "displayName", "companyName") if key in value), None)
            if isinstance(name, str) and not path.startswith(("publisher", "isPartOf")):
                feature = "key.agency" if "agenc" in path else "key.advertiser"
                self.add("agent", plain_text(name) or None, f"{path}name", 0, feature)

    def add(self, field: str, value: Any, path: str, depth: int, feature: str = "") -> None:
        if value is not None:
            self.claims.add(field, value, self.evidence(path, depth).of(feature, feature))

    def evidence(self, path: str, depth: int, trust: float = 1) -> Evidence:
        base = self.base
        return Evidence(base.origin, self.prefix + path, -1, base.features, base.weight * trust * 0.95**depth)
