"""Gathers the listings whose grouping a change could alter, and groups them afresh. Writes nothing.

A pair's score depends on the listings now stored, not on earlier judgements. So to regroup all that a
newcomer touches gives nearly the same properties in any order of arrival.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from sqlalchemy import Connection, select

from doorstep.match.explanation import Evidence, assess
from doorstep.match.groups import Grouping, Ruling, group
from doorstep.match.index import Index
from doorstep.match.judgements import StoredJudgement, judgements_of
from doorstep.match.look_alikes import SEVERAL
from doorstep.match.model.training import current_model
from doorstep.match.model.weights import probability
from doorstep.match.reposts import NEWEST_KEPT, Reposts, reposts_among
from doorstep.match.sketch import Sketch
from doorstep.match.survey import MOST_CONTENDERS, Survey, survey
from doorstep.model import DoorstepError, Remedy
from doorstep.settings.sections import MatchingSettings
from doorstep.store.batches import batches
from doorstep.store.bulk import among
from doorstep.store.schema.history import listings

RIVAL = -2.0  # log-odds under which a newcomer is too weak a rival to undo a match
FIRST_SIGNS = 4  # once this many other homes share a text or a photo, it is known to be common

_MEMBERS = select(*listings.c["id", "property_id"]).where(among(listings.c.property_id, "ids"))


class Vicinity:
    def __init__(
        self, connection: Connection, index: Index, settings: MatchingSettings, needed: Collection[int] = ()
    ) -> None:
        """`needed` are listings to survey even if they are among a home's re-posts."""
        self._needed = needed
        self._connection, self._index, self._settings = connection, index, settings
        self.model = current_model(connection)
        self.surveys: dict[int, Survey] = {}
        self.judgements: dict[int, StoredJudgement] = {}
        self._members: dict[int | None, list[int]] = defaultdict(list)  # of each property
        self._judged_with: dict[int, list[tuple[int, StoredJudgement]]] = defaultdict(list)
        self._reposts: list[Reposts] = []
        self._resting: set[int] = set()

    def gather(self, changed: Sequence[Sketch]) -> None:
        first = self.take_in(changed)
        doubted = {other for view in first for other in _cast_in_doubt(view)}
        self._read_members(doubted)
        touched = [other.id for other in doubted if len(self._members[other.property_id]) > 1]
        touched += [n for view in first for n in self._partners(view)]
        second = self.take_in(self._index.read(touched))
        # One that a newcomer displaces may have a second choice.
        self.take_in([fit.other for view in second for fit in view.contenders[:2] if fit.log_odds >= 0])

    def regroup(self) -> Grouping:
        grouping = self._grouped()
        group_of = {n: members for members in grouping.groups for n in members}
        if any(len({group_of[one.id][0] for one in copies.matched}) > 1 for copies in self._reposts):
            # They were no copies after all, so each is matched for itself.
            woken = [one for copies in self._reposts for one in copies.resting]
            self._reposts, self._resting = [], set()
            self._index.file(woken)
            self._survey({one.id: one for one in woken})
            return self._grouped()
        for copies in self._reposts:
            group_of[copies.matched[0].id] += (one.id for one in copies.resting)
        return grouping

    def reconsidered(self) -> dict[int, StoredJudgement]:
        """The stored judgements that a regrouping replaces. A resting copy keeps its link."""
        return {
            n: one for n, one in self.judgements.items() if one.a in self.surveys and one.b in self.surveys
        }

    def _grouped(self) -> Grouping:
        by_people = [one for one in self.judgements.values() if one.decision_id]
        newest_first = sorted(by_people, key=lambda one: -one.id)
        rulings = [Ruling(one.a, one.b, one.verdict == "same") for one in newest_first]
        return group(self.model, self._settings, self.surveys, rulings)

    def _partners(self, view: Survey) -> Iterator[int]:
        yield from (
            fit.other.id for fit in view.contenders if probability(fit.log_odds) >= self._settings.review
        )
        yield from (other for other, _ in self._judged_with[view.sketch.id])

    def take_in(self, sketches: Iterable[Sketch]) -> list[Survey]:
        """Survey listings together with the rest of their properties, as a property is regrouped whole."""
        fresh = {
            one.id: one for one in sketches if one.id not in self.surveys and one.id not in self._resting
        }
        self._read_members(fresh.values())
        properties = {one.property_id for one in fresh.values()}
        mates = self._index.read(n for one in properties for n in self._members[one])
        everyone = fresh | {one.id: one for one in mates if one.id not in self.surveys}
        self._read_judgements(everyone)
        for property_id in properties:
            if len(self._members[property_id]) > NEWEST_KEPT + 1:
                self._rest_reposts([everyone[n] for n in sorted(self._members[property_id]) if n in everyone])
        return self._survey({n: one for n, one in everyone.items() if n not in self._resting})

    def _rest_reposts(self, members: Sequence[Sketch]) -> None:
        ruled = {one.id for one in members if any(each.decision_id for _, each in self._judged_with[one.id])}
        for copies in reposts_among(members, ruled.union(self._needed)):
            self._reposts.append(copies)
            self._resting.update(one.id for one in copies.resting)
            self._index.withdraw(copies.resting)

    def _survey(self, fresh: Mapping[int, Sketch]) -> list[Survey]:
        found = self._index.candidates(list(fresh.values()))
        for one in fresh.values():
            found[one.id][0].update(self._closest_mates(one))
        self._index.read(n for ids, _ in found.values() for n in ids)
        known = self._index.sketches
        for one in fresh.values():
            ids, crowded = found[one.id]
            # One that a person has ruled out is no rival either.
            ids = ids - self._resting - {one.id, *self._ruled_out(one.id)}
            self.surveys[one.id] = survey(self.model, one, [known[n] for n in ids if n in known], crowded)
        return [self.surveys[n] for n in fresh]

    def _closest_mates(self, sketch: Sketch) -> list[int]:
        """The listings of the sketch's own property that are nearest to it by id.

        They are always candidates, so that a match outlives the block through which it was found.
        """
        mates = (n for n in self._members[sketch.property_id] if n not in self._resting)
        return sorted(mates, key=lambda n: abs(n - sketch.id))[:MOST_CONTENDERS]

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
    around = Vicinity(connection, index, MatchingSettings(), needed=ids)
    around.take_in(index.read(ids))
    if unmatched := ids - around.surveys.keys():
        raise DoorstepError(
            f"Listing {min(unmatched)} is not matched yet.",
            Remedy("Try again in a moment.", in_terminal="Run `doorstep duplicates rematch`."),
        )
    return [assess(around.model, around.surveys[a], around.surveys[b]) for a, b in pairs]


def _cast_in_doubt(view: Survey) -> list[Sketch]:
    """The listings whose matches this one may undo: as a rival, or by showing what they share is common."""
    doubted = [fit.other for fit in view.contenders if fit.log_odds >= RIVAL]
    if len(view.look_alikes) <= 2 * SEVERAL:  # past that, they all have many already
        doubted += view.look_alikes
    if len({other.property_id or -other.id for other in view.common.shared_with}) < FIRST_SIGNS:
        doubted += view.common.shared_with
    return doubted
