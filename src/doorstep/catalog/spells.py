"""Stretches on the market."""

from collections.abc import Iterable
from datetime import datetime, timedelta

# A home that is back within this long was re-posted; after it, the home is on offer anew.
SPELL_GAP = timedelta(days=30)

Stretch = tuple[datetime, datetime | None]  # no end while it lasts


def spells(stretches: Iterable[Stretch]) -> list[Stretch]:
    """The adverts' stretches in order, joined where they overlap or nearly meet."""
    joined: list[Stretch] = []
    for start, end in sorted(stretches, key=lambda stretch: stretch[0]):
        if joined and ((ended := joined[-1][1]) is None or start - ended <= SPELL_GAP):
            joined[-1] = (joined[-1][0], ended and end and max(ended, end))
        else:
            joined.append((start, end))
    return joined
