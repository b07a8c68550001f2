"""An advert's URL as named parts, to learn which of them a portal varies while the advert stays the same."""

import re
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote

from doorstep.normalise.identity import clean_url

Noise = Mapping[str, Collection[str]]  # for each shape of URL, the parts that say nothing about the advert

_NUMBER = re.compile(r"(?<![^\W_])\d{3,}(?![^\W_])|^\d+$")
_PARAMETER = re.compile(r";([^/;]*)")
_CODE = re.compile(r"[\w-]*\d[\w-]*")
_WORDS = re.compile(r"[^\W\d_]{3,}[-_+ ]|[-_+ ][^\W\d_]{3,}|^[^\W\d_]*$")


class UrlParts(NamedTuple):
    """A URL cut into named parts.

    `/flat-4000/elm-road?sid=a1` has the parts `1`, `1#` (the number in it), `2` and `?sid`.
    """

    shape: str  # how many steps its path has
    values: Mapping[str, str]

    def key(self, noise: Noise) -> str | None:
        """The URL's parts without the noise, as one text. None if no noise is known for this shape."""
        if self.shape not in noise:
            return None
        kept = sorted(part for part in self.values.items() if part[0] not in noise[self.shape])
        return "&".join(f"{name}={value}" for name, value in kept)


@lru_cache(maxsize=1024)
def url_parts(url: str) -> UrlParts:
    address, _, route = clean_url(url).partition("#")
    address, _, query = address.partition("?")
    route, _, route_query = route.partition("?")
    path = f"{address.partition('://')[2].partition('/')[2]}/{route.lstrip('!')}"
    pairs = [*_PARAMETER.findall(path), *re.split("[&;]", f"{query}&{route_query}")]
    values = {}
    for pair in filter(None, pairs):
        name, is_named, value = pair.partition("=")
        values[f"?{name}" if is_named else "?"] = unquote(value if is_named else name)
    steps = [unquote(step) for step in _PARAMETER.sub("", path).split("/") if step]
    for position, step in enumerate(steps, 1):
        if number := max(_NUMBER.findall(step), key=len, default=None):
            values[f"{position}#"] = number
        values[str(position)] = step.replace(number, "", 1) if number else step
    return UrlParts(str(len(steps)), values)


def varied_parts(old: UrlParts, new: UrlParts, beside: Sequence[UrlParts]) -> set[str]:
    """The parts in which two URLs of one advert differ, provided that what they share still names it.

    `beside` are the URLs of the other adverts on the page. Empty where it may be the id that has changed.
    """
    if old.shape != new.shape:
        return set()
    others = [one.values for one in beside if one.shape == new.shape]
    varied = {name for name in {*old.values, *new.values} if old.values.get(name) != new.values.get(name)}

    def is_its_own(name: str) -> bool:
        return all(other.get(name) != new.values.get(name) for other in others)

    ids = [
        value
        for name, value in new.values.items()
        if name not in varied and _may_be_id(name, value) and is_its_own(name)
    ]
    if not ids:
        return set()
    # A re-post has another number where its id stood, beside the same postcode or house number.
    longest = max(map(len, ids))
    renumbered = any(
        name.endswith("#") and is_its_own(name) and longest < 6 and longest <= len(new.values.get(name, ""))
        for name in varied
    )
    return set() if renumbered else varied


def is_slug_edit(old: UrlParts, new: UrlParts, varied: Collection[str]) -> bool:
    """Whether only words differ, in the path, with a long number before them or among them."""
    steps = {name.rstrip("#") for name in varied}
    if len(steps) != 1 or not (step := steps.pop()).isdigit():
        return False
    numbers = (f"{position}#" for position in range(1, int(step) + 2))
    has_id = any(len(new.values.get(name, "")) >= 4 and name not in varied for name in numbers)
    return has_id and all(_WORDS.search(one.values[step]) for one in (old, new))


def are_siblings(one: UrlParts, other: UrlParts) -> bool:
    """Whether they are built alike, and each has an id where the other has a different one."""
    if one.shape != other.shape or one.values.keys() != other.values.keys():
        return False
    numbers = [name for name, value in one.values.items() if value.isdigit() and len(value) >= 4]
    return bool(numbers) and all(one.values[name] != other.values[name] for name in numbers)


def _may_be_id(name: str, value: str) -> bool:
    is_slug = name.isdigit() and _WORDS.search(value)
    return bool(_CODE.fullmatch(value)) and not is_slug
