"""Which periods a change to some homes' histories shows in."""

import numpy as np

from doorstep.market.periods import SPANS, Array, Span, numbers_at

_SHOWN = ("home", "since", "place", "terms", "bedrooms", "type", "cut")
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def changed_periods(old: Array, new: Array, now: int) -> dict[Span, list[int]]:
    """Before the current period. A stint that has merely ended leaves its earlier periods alone.

    Each stint adds a checksum to the periods that it counts in; the old ones are then taken away.
    """
    stints = np.concatenate([old, new], dtype=new.dtype)
    sign = np.where(np.arange(len(stints)) < len(old), -1, 1).astype(np.uint64)
    shown = _mixed(np.zeros(len(stints), np.uint64), *(stints[name] for name in _SHOWN))
    shown = _mixed(shown, stints["price"].view(np.uint64), stints["area"].view(np.uint64))
    as_new, as_removed = _mixed(shown, stints["start"]), _mixed(shown, ~stints["end"])
    moments = [np.minimum(stints[name], now) for name in ("start", "end", "removed_at", "back_at")]
    changed = {}
    for span in SPANS:
        start, end, removed, back = (numbers_at(span, moment) for moment in moments)
        current = int(numbers_at(span, np.array(now)))
        first = int(start.min(initial=current))
        steps = np.zeros(current - first + 2, np.uint64)
        for checksums, opens, closes in (
            (shown, start, end),
            (as_new * stints["new"], start, start + 1),
            (as_removed * (back > removed), removed, removed + 1),
        ):
            np.add.at(steps, opens - first, checksums * sign)
            np.subtract.at(steps, closes - first, checksums * sign)
        changed[span] = (np.flatnonzero(np.cumsum(steps)[:-2]) + first).tolist()
    return changed


def _mixed(checksums: Array, *columns: Array) -> Array:
    for column in columns:
        checksums = (checksums + column.astype(np.uint64) + _MIXER) * _MIXER
        checksums ^= checksums >> np.uint64(29)
    return checksums
