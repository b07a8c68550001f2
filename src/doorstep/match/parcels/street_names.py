"""The roll's street names that a written one could be. Slips are looked for among streets, not parcels."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from rapidfuzz import process
from rapidfuzz.distance import OSA

from doorstep.normalise.postal import Street


def like_names(written: Iterable[Street], in_roll: Collection[str]) -> dict[Street, set[str]]:
    """`in_roll` has each street's key. Only names that share one end are compared."""
    by_start, by_end = defaultdict(list), defaultdict(list)
    for name in {key.partition(" ")[0] for key in in_roll}:
        by_start[name[:3]].append(name)
        by_end[name[-4:]].append(name)
    # A street that the roll has is hardly two slips for another.
    return {
        one: _like(one.name, by_start[one.name[:3]], by_end[one.name[-4:]], 1 if one.key in in_roll else 2)
        for one in written
    }


def _like(name: str, same_start: list[str], same_end: list[str], most: int) -> set[str]:
    if name.isdigit():
        return {name}
    slips = process.extract(name, same_start + same_end, scorer=OSA.distance, score_cutoff=most, limit=None)
    return {
        name,
        *(other for other, _, _ in slips),
        *(other for other in same_start if other.startswith(name) or name.startswith(other)),  # cut short
        *(other for other in same_end if other.endswith(name) or name.endswith(other)),  # West Wood
    }
