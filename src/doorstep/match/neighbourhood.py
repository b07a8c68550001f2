"""Gathers the listings whose grouping a change could alter, and groups them afresh. Writes nothing.

A pair's score depends only on the listings now stored, never on which came first. So to regroup all that a
newcomer touches gives the same properties in any order of arrival.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from sqlalchemy import Connection, bindparam, select

from doorstep.match.common import copies
from doorstep.match.explanation import Evidence, assess
from doorstep.match.grouping import Grouping, Ruling, group
from doorstep.match.index import Index
from doorstep.match.judgements import StoredJudgement, judgements_of
from doorstep.match.keys import BLOCK_SIZE
from doorstep.match.look_alikes import SEVERAL
from doorstep.match.sketch import Sketch
from doorstep.match.survey import Survey, survey
from doorstep.match.training import current_model
from doorstep.model import DoorstepError
from doorstep.settings.matching import MatchingSettings
from doorstep.store.batches import batches
from doorstep.store.schema.catalog import listings

RIVAL = -2.0  # log-odds under which a newcomer is too weak a rival to undo a match
FIRST_SIGNS = 4  # once this many other homes share a text or a photo, it is known to be common

_MEMBERS = select(*listings.c["id", "property_id"]).where(listings.c.property_id.in_(bindparam("ids")))


class Neighbourhood:
    def __init__(self, connection: Connection, index: Index) -> None:
        self._connection, self._index = connection, index
        self.model = current_model(connection)
        self.surveys: dict[int, Survey] = {}
        self.judgements: dict[int, StoredJudgement] = {}
        self._members: dict[int | None, list[int]] = defaultdict(list)  # of each property
        self._judged_with: dict[int, list[tuple[int, StoredJudgement]]] = defaultdict(list)

    def gather(self, changed: Sequence[Sketch]) -> None:
        first = self.take_in(changed)
        self._read_members(other for view in first for other in _cast_in_doubt(view))
        touched = [n for view in first for n in self._touched(view)]
        second = self.take_in(self._index.read(touched))
        # One that a newcomer displaces may have a second choice.
        self.take_in([fit.other for view in second for fit in view.contenders[:2] if fit.log_odds >= 0])

    def regroup(self, settings: MatchingSettings) -> Grouping:
        by_people = [one for one in self.judgements.values() if one.decision_id]
        newest_first = sorted(by_people, key=lambda one: -one.id)
        rulings = [Ruling(one.a, one.b, one.verdict == "same") for one in newest_first]
        return group(self.model, settings, self.surveys, rulings)

    def _touched(self, view: Survey) -> Iterator[int]:
        yield from (fit.other.id for fit in view.contenders if fit.log_odds >= RIVAL)
        yield from (other for other, _ in self._judged_with[view.sketch.id])
        yield from (other.id for other in _cast_in_doubt(view) if len(self._members[other.property_id]) > 1)

    def take_in(self, sketches: Iterable[Sketch]) -> list[Survey]:
        """Survey listings together with the rest of their properties, as a property is regrouped whole."""
        fresh = {one.id: one for one in sketches if one.id not in self.surveys}
        self._read_members(fresh.values())
        mates = self._index.read(n for one in fresh.values() for n in self._members[one.property_id])
        fresh |= {one.id: one for one in mates if one.id not in self.surveys}
        self._read_judgements(fresh)
        found = self._index.candidates(list(fresh.values()))
        for one in fresh.values():
            found[one.id][0].update(self._closest_mates(one))
        self._index.read(n for ids, _ in found.values() for n in ids)
        known = self._index.sketches
        for one in fresh.values():
            ids, crowded = found[one.id]
            # One that a person has ruled out is no rival either.
            ids -= {one.id, *self._ruled_out(one.id)}
            self.surveys[one.id] = survey(self.model, one, [known[n] for n in ids if n in known], crowded)
        return [self.surveys[n] for n in fresh]

    def _closest_mates(self, sketch: Sketch) -> list[int]:
        """Always candidates, so that a match outlives the block through which it was found."""
        return sorted(self._members[sketch.property_id], key=lambda n: abs(n - sketch.id))[:BLOCK_SIZE]

    def _ruled_out(self, listing_id: int) -> list[int]:
        verdicts = {other: one.verdict for other, one in self._judged_with[listing_id] if one.decision_id}
        return [other for other, verdict in verdicts.items() if verdict == "different"]

    def _read_members(self, sketches: Iterable[Sketch]) -> None:
        unread = {one.property_id for one in sketches if one.property_id}.difference(self._members)
        for batch in batches(sorted(unread)):
            for listing_id, property_id in self._connection.execute(_MEMBERS, {"ids": batch}).all():
                self._members[property_id].append(listing_id)

    def _read_judgements(self, sketches: dict[int, Sketch]) -> None:
        matched = [n for n, one in sketches.items() if one.property_id]
        for one in judgements_of(self._connection, matched):
            self.judgements[one.id] = one
            for end, other in ((one.a, one.b), (one.b, one.a)):
                if end in sketches:
                    self._judged_with[end].append((other, one))


def assess_pairs(connection: Connection, pairs: Sequence[tuple[int, int]]) -> list[tuple[float, Evidence]]:
    """The model's present view of pairs of stored listings."""
    index = Index(connection)
    ids = {n for pair in pairs for n in pair}
    around = Neighbourhood(connection, index)
    around.take_in(index.read(ids))
    if unmatched := ids - around.surveys.keys():
        raise DoorstepError(
            f"Listing {min(unmatched)} is not matched yet. Run `doorstep duplicates rematch`."
        )
    return [assess(around.model, around.surveys[a], around.surveys[b]) for a, b in pairs]


def _cast_in_doubt(view: Survey) -> list[Sketch]:
    """Those whose matches may rest on what this listing shows to be common: a size, a text or a photo."""
    mine, common = view.sketch, view.common
    doubted = list(view.look_alikes) if len(view.look_alikes) <= SEVERAL + 1 else []
    if common.phrases or common.photos or common.photo_urls or (common.reference and mine.reference):
        sharing = [
            other
            for other in view.other_homes
            if 4 * len(common.phrases.intersection(other.phrases)) > len(other.phrases)
            or copies(mine.photos, other.photos)
            or not common.photo_urls.isdisjoint(other.photo_urls)
            or other.reference == mine.reference != ""
        ]
        doubted += sharing if len({other.property_id or -other.id for other in sharing}) < FIRST_SIGNS else []
    return doubted
