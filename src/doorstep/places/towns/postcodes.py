"""The country, region and town that a postcode belongs to, as far as `postcodes.toml` knows."""

import re
import tomllib
from functools import cache, lru_cache
from pathlib import Path

from doorstep.places.countries import country_facts
from doorstep.places.towns.world import Town, towns_named

# No other country writes these shapes.
_OWN_SHAPE = re.compile(
    r"\b(?:(?P<GB>[A-Z]{1,2}\d[A-Z\d]? \d[ABD-HJLNP-UW-Z]{2})|(?P<CA>[A-Z]\d[A-Z] ?\d[A-Z]\d)"
    r"|(?P<NL>[1-9]\d{3} ?(?![NS][EW]\b|ST|ND|RD|TH)[A-Z]{2})(?=$|,| [A-Z'][a-z])"
    r"|(?<![\d-])(?:(?P<PL>\d\d-\d{3})|(?P<PT>[1-9]\d{3}-\d{3})|(?P<BR>\d{5}-\d{3}))(?=$|,| [A-ZŁŚŻ]))\b"
)


def country_of_postcode(text: str) -> str | None:
    """The country that a postcode's shape shows, alone or in an address."""
    return found.lastgroup if (found := _OWN_SHAPE.search(text)) else None


def region_of_postcode(code: str, country: str) -> str | None:
    return _entry("regions", code, country)


@lru_cache(maxsize=4096)
def town_of_postcode(code: str, country: str) -> Town | None:
    name = _entry("towns", code, country)
    return next(iter(towns_named(name, country)), None) if name else None


def is_postcode_elsewhere(code: str, town: Town) -> bool:
    """Whether the town's postcodes are known, and this is far from all of them."""
    name = postal_name(town)
    firsts = {start[:2] for start, owner in _starts("towns", town.country).items() if owner == name}
    return bool(firsts) and code[:2].isdigit() and code[:2] not in firsts


@lru_cache(maxsize=4096)
def postal_name(town: Town) -> str | None:
    """A town's name as its own country writes it: Wien, which GeoNames calls Vienna."""
    names = dict.fromkeys(_starts("towns", town.country).values())
    return next((name for name in names if towns_named(name, town.country)[:1] == (town,)), None)


def _entry(table: str, code: str, country: str) -> str | None:
    code, starts = code.strip().upper(), _starts(table, country)
    shapes = country_facts(country).postcodes
    if not starts or (shapes and not any(re.match(rf"(?:{shape})\b", code) for shape in _loose(*shapes))):
        return None
    if country == "GB":  # N1 is not the start of N10, nor E of EH1
        found = re.match(r"([A-Z]+)\d\d?(?![A-Z]{2})", code)
        return found and (starts.get(found[0]) or starts.get(found[1]))
    code = re.sub(r"\W", "", code)
    return next((starts[code[:length]] for length in range(5, 0, -1) if code[:length] in starts), None)


@cache
def _loose(*shapes: str) -> list[str]:
    """Postcodes' shapes with their spaces made optional, as people leave them out."""
    return [re.sub(r" (?!\?)", " ?", shape) for shape in shapes]


@cache
def _starts(table: str, country: str) -> dict[str, str]:
    starts: dict[str, str] = {}
    for entry in _file()[table].get(country, "").split(";"):
        tokens = entry.split()
        first = next((at for at, token in enumerate(tokens) if at and not re.search("[a-zà-ž]", token)), 0)
        for token in tokens[first:]:
            starts |= dict.fromkeys(_run(token), " ".join(tokens[:first]))
    return starts


def _run(token: str) -> list[str]:
    """Spell out a range: `041-043` gives 041, 042 and 043."""
    if found := re.fullmatch(r"([A-Z]*)(\d+)-\1(\d+)", token):
        return [f"{found[1]}{n:0{len(found[2])}}" for n in range(int(found[2]), int(found[3]) + 1)]
    return [token]


@cache
def _file() -> dict[str, dict[str, str]]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
