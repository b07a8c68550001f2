"""Whether what a complete file lacks has really left the market, or the file is cut short or another's."""

from datetime import timedelta

_SMALLEST = 0.75  # of the market's size, for a file that also lacks most of its listings
_FEWEST_STAYING = 0.1
_ALL_MAY_LEAVE_IN = timedelta(days=60)


def doubt_about(live: int, leaving: int, rows: int, since_last: timedelta) -> str | None:
    """Say why a file that would remove most live listings looks wrong, or None if it is believable.

    In a real turnover, new listings take the place of those that leave, and some always stay.
    """
    if leaving * 2 <= live:
        return None
    if rows < _SMALLEST * live:
        return f"it has only {rows:,} {'row' if rows == 1 else 'rows'}, and may be cut short"
    if live - leaving < _FEWEST_STAYING * live and since_last < _ALL_MAY_LEAVE_IN:
        return "it may be of another source, or have other ids"
    return None
