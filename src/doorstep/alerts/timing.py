"""When an alert may go: at once or in a daily digest, and never in quiet hours."""

from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

from doorstep.model import UsageError


@dataclass(frozen=True, slots=True)
class Timing:
    """A search's daily digest time and quiet hours, in its owner's time zone."""

    digest_at: time | None = None
    quiet_from: time | None = None
    quiet_until: time | None = None

    def __post_init__(self) -> None:
        start, end = self.quiet_from, self.quiet_until
        if (start is None) != (end is None) or (start is not None and start == end):
            raise UsageError("Quiet hours need a start and a different end, as in 22:00-07:00.")

    def due(self, now: datetime, zone: str | None) -> datetime:
        if self.digest_at is not None:
            now = next(moment for moment in _occurrences(self.digest_at, now, zone, fold=0) if moment >= now)
        return self.after_quiet(now, zone)

    def after_quiet(self, moment: datetime, zone: str | None) -> datetime:
        if self.quiet_until is None or not self._is_quiet(moment, zone):
            return moment
        # When clocks change, the end of quiet hours can come twice, or not at all.
        ends = (end for fold in (0, 1) for end in _occurrences(self.quiet_until, moment, zone, fold))
        return min(end for end in ends if end > moment and not self._is_quiet(end, zone))

    def ends_quiet(self, moment: datetime, zone: str | None) -> bool:
        return self.after_quiet(moment - timedelta(seconds=1), zone) == moment

    def _is_quiet(self, moment: datetime, zone: str | None) -> bool:
        assert self.quiet_from is not None and self.quiet_until is not None
        local = moment.astimezone(_zone(zone)).time()
        if self.quiet_from < self.quiet_until:
            return self.quiet_from <= local < self.quiet_until
        return local >= self.quiet_from or local < self.quiet_until


def _occurrences(clock: time, around: datetime, zone: str | None, fold: int) -> list[datetime]:
    today = around.astimezone(_zone(zone)).date()
    days = (today + timedelta(days=n) for n in range(3))
    return [datetime.combine(day, clock.replace(fold=fold), _zone(zone)).astimezone(UTC) for day in days]


def _zone(name: str | None) -> ZoneInfo | None:
    """The time zone of this name. With no name it is None, which stands for this machine's own."""
    return ZoneInfo(name) if name else None
