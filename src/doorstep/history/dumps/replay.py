"""The history that a key's sightings tell, in date order. Decides only; `rebuild` writes."""

from collections import defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from doorstep.history.dumps.lookalikes import Known, deal, is_content_key
from doorstep.history.dumps.sightings import ELSEWHERE, Remembered, described
from doorstep.history.events import reworded
from doorstep.history.listings import stated_row
from doorstep.history.prices import price_of
from doorstep.history.sightings import Sighting, event, first_sighting, later_sighting, removal
from doorstep.model import Listing
from doorstep.settings import Settings
from doorstep.store.batches import Values

ABSENT = {"reason": "unknown", "evidence": "absent from a complete file"}


@dataclass
class Life:
    stated: Listing
    values: Values  # the bookkeeping columns
    events: list[Values] = field(default_factory=list)
    last_said: object = None

    def see(self, seen: Listing, at: datetime, settings: Settings) -> None:
        if seen == self.last_said and self.values["status"] == "active":
            self.values |= {"last_seen_at": at, "detailed_at": at}
            return
        row = stated_row(self.stated, self.values)
        change = later_sighting(row, seen, Sighting(via="file", at=at), settings)
        if change.reworded and self.events:
            self.events[-1] |= reworded(self.events[-1], change.reworded)
        self.stated, self.last_said = change.stated, seen
        self.values |= change.values
        self.events += change.events

    def leave(self, at: datetime, why: Mapping[str, Any]) -> None:
        if self.values["status"] != "removed":
            self.values |= {"status": "removed", "off_market_at": self.values["off_market_at"] or at}
            self.events.append(removal(at, price_of(self.stated), why["reason"], why["evidence"]))

    def lapse(self, at: datetime, settings: Settings) -> None:
        if (
            self.values["status"] == "active"
            and at - self.values["last_seen_at"] >= settings.checks.stale_after
        ):
            self.values |= {"status": "stale", "off_market_at": at}
            self.events.append(event("stale", at))


def replay(
    source: str,
    key: str,
    sighted: Mapping[str, Sequence[Remembered]],
    complete_at: Iterable[datetime],
    spared_at: Container[datetime],
    settings: Settings,
) -> dict[str, Life]:
    """Replay a key's sightings in order, and return each listing's life by external id.

    `sighted` has the sightings of the key and, for look-alikes, of each single one.
    """
    moments: defaultdict[datetime, list[tuple[str, Remembered]]] = defaultdict(list)
    for name, remembered in sighted.items():
        for one in remembered:
            if one.kind != "rejected":
                moments[one.at].append((name, one))
    absences = {at for at in complete_at if at not in spared_at}
    lives: dict[str, Life] = {}
    for at in sorted(moments.keys() | absences):
        present = _rows_at(source, key, moments[at], lives)
        for name, listing in present.items():
            listing.external_id = name
            if name in lives:
                lives[name].see(listing, at, settings)
            else:
                change = first_sighting(listing, Sighting(via="file", at=at), settings)
                lives[name] = Life(change.stated, change.values, change.events)
        for name, one in moments[at]:
            if one.kind == "removed" and name in lives:
                lives[name].leave(at, one.values)
            elif one.kind == "stale" and name in lives:
                lives[name].lapse(at, settings)
        if at in absences:
            for name in lives.keys() - present.keys():
                lives[name].leave(at, ABSENT)
    return lives


def _rows_at(
    source: str, key: str, moment: Sequence[tuple[str, Remembered]], lives: Mapping[str, Life]
) -> dict[str, Listing]:
    """The listings present at one moment, by external id. Of several files, the last one loaded counts."""
    rows = [(name, one) for name, one in moment if one.kind in ("live", "gone")]
    last = max((one.dump_id for _, one in rows), default=ELSEWHERE)
    present: dict[str, Listing] = {}
    alike = []
    for name, one in rows:
        if one.dump_id == last and name == key and is_content_key(key):
            alike.append(described(one.values, source, None))
        elif one.dump_id == last or name != key:
            present.setdefault(name, described(one.values, source, name))
    if alike:
        known = {name: Known(life.stated, life.values["status"] != "removed") for name, life in lives.items()}
        present |= zip(deal(key, alike, known), alike, strict=True)
    return present
