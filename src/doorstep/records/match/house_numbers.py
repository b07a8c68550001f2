"""House numbers: 45-47 is a range in most places, and 104-47 is one number in some."""

from functools import lru_cache

Numbers = tuple[str, ...]

WIDEST_RANGE = 60
WIDEST_SHORT_RANGE = 12  # of one written 145-47


@lru_cache(maxsize=50_000)
def covered(numbers: Numbers) -> tuple[int, ...]:
    """The houses that the numbers stand for, if they are one, a list or a range. One side of the street."""
    if len(numbers) != 2:
        return tuple(map(int, numbers))
    first, second = numbers
    is_short = len(second) < len(first)
    low, high = int(first), int(first[: -len(second)] + second if is_short else second)
    if low == high and not is_short:
        return (low,)
    if (high - low) % 2 == 0 and 0 < high - low <= (WIDEST_SHORT_RANGE if is_short else WIDEST_RANGE):
        return tuple(range(low, high + 1, 2))
    return (low, high) if len(first) > 3 and not is_short else ()


def joined(numbers: Numbers) -> int | None:
    """A hyphenated number run together, as some offices write it: 104-47 gives 10447. Otherwise None."""
    if len(numbers) == 2 and len(numbers[0]) <= 3 and 2 <= len(numbers[1]) <= 3:
        return int("".join(numbers))
    return None


def indexed(numbers: Numbers) -> set[int]:
    """Every number under which these could be written."""
    return {*covered(numbers), *filter(None, [joined(numbers)])} or set(map(int, numbers[:1]))


def compare_numbers(ours: Numbers, theirs: Numbers, *, hyphenated: bool) -> str | None:
    """Compare two house numbers: `same`, `end of range`, `inside range`, or None for another house."""
    houses, other_houses = covered(ours), covered(theirs)
    if ours == theirs or (houses and houses == other_houses):
        return "same"
    if len(ours) > 1 and len(theirs) > 1:
        # 14-16 and 14-18 may be neighbours. Numbers too long to be written so are ranges that overlap.
        are_ranges = joined(ours) is None and joined(theirs) is None
        return "end of range" if are_ranges and set(houses) & set(other_houses) else None
    single, several = sorted((ours, theirs), key=len)
    house, houses = int(single[0]), covered(several)
    if house == joined(several) and (hyphenated or not houses):
        return "same"
    if house not in houses:
        return None
    return "end of range" if house in (houses[0], houses[-1]) else "inside range"
