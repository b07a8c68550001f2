"""A roll's own words or codes for a property's use, as one of a few kinds. See `land_use.toml`."""

import re
import tomllib
from collections import Counter
from collections.abc import Sequence
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

from doorstep.model.signal import LandUse

_RESIDENTIAL = re.compile(r"\bres(?:id\w*|l)?\b|(?:^|\n)r\d?(?:$|\n)", re.I)
_EXCEPTION = re.compile(r"\b(?:non|not|excl\w*|except|other than)\b[^\n)]*", re.I)
_HAS_WORDS = re.compile(r"[A-Za-z]{3}").search


@cache
def _data() -> dict[str, list[dict[str, Any]]]:
    return tomllib.loads((files(__package__) / "land_use.toml").read_text("utf-8"))


@lru_cache(maxsize=4096)
def _in_words(text: str) -> list[LandUse]:
    text = _EXCEPTION.sub("", text[:300])
    return [one["use"] for one in _data()["words"] if re.search(one["like"], text, re.I)]


def is_a_home_or_land(text: str) -> bool:
    return bool(set(_in_words(text)) - {"commercial", "other"} or _RESIDENTIAL.search(text))


@lru_cache(maxsize=4096)
def _in_code(text: str, scheme: int) -> Any:
    code = re.split("[ :]", text.upper())[0]
    patterns = _data()["codes"][scheme].items()
    return next((use for use, like in patterns if use != "where" and re.fullmatch(like, code)), None)


def is_worded(texts: Sequence[str]) -> bool:
    """Whether a column tells uses in words."""
    filled = [text for text in texts if text]
    return sum(bool(_in_words(one) or _RESIDENTIAL.search(one)) for one in filled) > len(filled) / 3


def scheme_of(texts: Sequence[str], where: str | None) -> int | None:
    """The index of the known scheme that these land-use codes follow, or None.

    `where` is the county's state or a ZIP code in it. They must fit, and make homes of some parcels. Where
    the place is unknown, just one scheme may.
    """
    codes = [text for text in texts if text]
    if sum(bool(_HAS_WORDS(code)) for code in codes) >= len(codes) / 2:
        return None
    homes = {}
    for at, scheme in enumerate(_data()["codes"]):
        if not where or re.match(scheme["where"], where):
            uses = Counter(_in_code(code, at) for code in codes)
            uses["house"] += uses.pop("residential", 0)
            count = uses["house"] + uses["multi_family"] + uses["condo"]
            is_borne_out = count if where else len(uses) > 2 and uses["house"] >= len(codes) / 4
            if uses[None] <= len(codes) / 5 and is_borne_out:
                homes[at] = count
    return max(homes, key=lambda at: homes[at]) if len(homes) == 1 or (homes and where) else None


def land_use(
    words: str, code: str, scheme: int | None, *, homes: int | None, is_built: bool | None
) -> LandUse | None:
    """A parcel's use, from the roll's words and code for it.

    `words` has a line for each of its columns. `is_built` is whether the roll shows a building on it.
    """
    uses = _in_words(words)
    by_code = _in_code(code, scheme) if code and scheme is not None else None
    coded: LandUse | None = None if by_code == "residential" else by_code
    if is_built and len(uses) > 1:
        uses = [use for use in uses if use != "land"]
    # A style such as `Ranch` says less than a code for a condo or two families.
    use = coded if coded and (not uses or uses[0] == "house") else next(iter(uses), None)
    if use is None and (by_code == "residential" or _RESIDENTIAL.search(words)):
        if homes:
            return "house" if homes == 1 else "multi_family"
        return None if is_built is None else "residential" if is_built else "land"
    return use
