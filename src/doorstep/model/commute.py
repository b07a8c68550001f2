"""Ways to travel, and the time from a home to a place that a user has saved."""

from typing import Literal, NamedTuple

Mode = Literal["walk", "bicycle", "car", "transit"]

MODES: dict[Mode, str] = {
    "walk": "on foot",
    "bicycle": "by bicycle",
    "car": "by car",
    "transit": "by public transport",
}
# A time is known to its band, which goes by its most minutes: 25 is over 20, and 25 at most.
BANDS = (*range(5, 61, 5), 70, 80, 90)
LONGEST = BANDS[-1]  # also the most that MOTIS allows by default
OUT_OF_REACH = 127


class TravelTime(NamedTuple):
    owner_id: int
    name: str
    mode: Mode
    band: int | None  # None: not known

    @property
    def min_minutes(self) -> int | None:
        return self.band and max((band for band in BANDS if band < self.band), default=0)

    @property
    def max_minutes(self) -> int | None:
        return None if self.band == OUT_OF_REACH else self.band

    @property
    def duration(self) -> str:
        least, most = self.min_minutes, self.max_minutes
        if most is None:
            return "not known" if least is None else f"over {least} min"
        return f"{least}–{most} min" if least else f"up to {most} min"

    @property
    def way(self) -> str:
        return MODES[self.mode]

    @property
    def text(self) -> str:
        return f"{self.name}: {self.duration} {self.way}"

    def to_json(self) -> dict[str, object]:
        return {name: getattr(self, name) for name in ("name", "mode", "min_minutes", "max_minutes")}
