"""The roll's street names that a written one could be. Slips are looked for among streets, not parcels."""

from collections import defaultdict
from collections.abc import Iterable

from rapidfuzz import process
from rapidfuzz.distance import OSA


def like_names(written: Iterable[str], in_roll: Iterable[str]) -> dict[str, set[str]]:
    """Only names that share one end are compared, so a slip in the other end loses nothing."""
    by_start, by_end = defaultdict(list), defaultdict(list)
    for name in in_roll:
        by_start[name[:3]].append(name)
        by_end[name[-4:]].append(name)
    return {
        name: {name} if name.isdigit() else _like(name, by_start[name[:3]], by_end[name[-4:]])
        for name in written
    }


def _like(name: str, same_start: list[str], same_end: list[str]) -> set[str]:
    slips = process.extract(name, same_start + same_end, scorer=OSA.distance, score_cutoff=2, limit=None)
    return {
        name,
        *(other for other, _, _ in slips),
        *(other for other in same_start if other.startswith(name) or name.startswith(other)),  # cut short
        *(other for other in same_end if other.endswith(name) or name.endswith(other)),  # West Wood
    }
