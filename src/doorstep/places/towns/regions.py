"""States and provinces, from `regions.toml`."""

import tomllib
from collections import defaultdict
from functools import cache, lru_cache
from pathlib import Path

from doorstep.model.text import squeeze
from doorstep.places.countries import COUNTRIES


def region_code(country: str, number: str) -> str:
    """The usual code for what GeoNames calls `number`."""
    return _regions().get(country, {}).get(number, [number])[0]


@lru_cache(maxsize=4096)
def regions_named(text: str) -> dict[str, str]:
    """The code of each region with this name or code, by country: `WA` is in two."""
    return _by_name().get(squeeze(text), {})


@cache
def _regions() -> dict[str, dict[str, list[str]]]:
    written = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return {
        country: {
            number: names for number, *names in (entry.strip().split(" = ") for entry in text.split(";"))
        }
        for country, text in written.items()
    }


@cache
def _by_name() -> dict[str, dict[str, str]]:
    named: dict[str, dict[str, str]] = defaultdict(dict)
    listed = [(country, names) for country, regions in _regions().items() for names in regions.values()]
    listed += [(country, [*state]) for country, facts in COUNTRIES.items() for state in facts.states.items()]
    for country, names in listed:
        for name in names:
            named[squeeze(name)][country] = names[0]
    return named
