"""What a key in a page's JSON stands for."""

import re
import tomllib
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from doorstep.normalise import Locale, match_label

MOST_REMEMBERED = 20_000

_QUERY = re.compile(r"[({:]|^/.*|^http.*")  # a cache is keyed by what was asked for
_HUMP = re.compile(r"(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|[\s./-]+")
_LIVING_IS_PART = ("ru", "uk")  # there, the living area leaves out the kitchen and the hall
_ROLES = ("elsewhere", "advertiser", "wrappers", "identifier", "link", "unit", "base_rent", "vague")


@dataclass(slots=True, eq=False)
class Key:
    field: str | None
    trust: float
    is_elsewhere: bool
    is_advertiser: bool
    is_wrapper: bool
    is_identifier: bool
    is_link: bool
    is_unit: bool
    is_base_rent: bool
    is_vague: bool


@lru_cache(maxsize=1024)
def as_inherited(key: Key) -> Key:
    """What a wrapper such as `value` means inside the object under `key`."""
    return replace(key, trust=key.trust * 0.97, is_vague=False)


@lru_cache(maxsize=1024)
def as_label(key: Key) -> Key:
    """What a key means as the `name` in `{"name": "Bedrooms", "value": 3}`."""
    return replace(key, trust=key.trust * 0.9)


@cache
def names() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("keys.toml").read_text(encoding="utf-8"))


@cache
def _roles() -> list[re.Pattern[str]]:
    return [re.compile(names()[role].replace("\n", "")) for role in _ROLES]


@cache
def _fields() -> re.Pattern[str]:
    ranked = [(field, *pair) for field, patterns in names()["fields"].items() for pair in enumerate(patterns)]
    return re.compile("|".join(f"(?P<{field}{rank}>{pattern})" for field, rank, pattern in ranked))


class Keys(dict[str, Key]):
    """The meaning of each key that has been looked up in one language."""

    def __init__(self, locale: Locale) -> None:
        self.locale = locale

    def __missing__(self, name: str) -> Key:
        if len(self) > MOST_REMEMBERED:
            self.clear()
        key = self[name] = _meaning_of(name, self.locale)
        return key


keys_in = lru_cache(maxsize=32)(Keys)


def _meaning_of(key: str, locale: Locale) -> Key:
    name = _HUMP.sub("_", _QUERY.split(key[:60])[0]).lower().strip("_")
    field, trust = None, 0.0
    elsewhere, advertiser, *whole = _roles()
    found = _fields().fullmatch(name)
    if found is None and "_property_" in name and not elsewhere.search(name):  # after a theme's prefix
        found = _fields().fullmatch(name.rpartition("_property_")[2])
    if found and found.lastgroup:
        field, trust = found.lastgroup[:-1], 1 - 0.15 * int(found.lastgroup[-1])
    elif (label := match_label(key, locale)) and label.field not in (
        "url",
        "external_id",
        "source",
        "country",
    ):
        field, trust = label.field, 0.8 - min(label.rank, 30) * 0.005
    if name.startswith("living") and locale.language in _LIVING_IS_PART:
        trust *= 0.5
    return Key(
        field,
        trust,
        field is None and bool(elsewhere.search(name)),
        bool(advertiser.search(name)) and field in (None, "agent"),
        *(bool(pattern.fullmatch(name)) for pattern in whole),
    )
