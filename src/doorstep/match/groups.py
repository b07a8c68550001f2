"""From judgements of pairs to groups of listings, each of them one home. Reads and writes nothing."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from math import inf
from statistics import fmean
from typing import NamedTuple

from doorstep.match.contradictions import contradiction
from doorstep.match.evidence import Levels, names_one_property
from doorstep.match.model.weights import Model, probability
from doorstep.match.survey import TIE, Survey, weigh
from doorstep.settings.sections import MatchingSettings

MOST_DOUBTS = 3  # for each group, so that a tower does not flood the review queue


class Ruling(NamedTuple):
    """A person's word on two listings."""

    a: int
    b: int
    same: bool


class Edge(NamedTuple):
    a: int  # the lower id
    b: int
    log_odds: float
    levels: Levels

    @property
    def score(self) -> float:
        return probability(self.log_odds)


@dataclass
class Grouping:
    groups: list[list[int]]
    links: list[Edge]  # those that joined two groups, the strongest first
    doubts: list[Edge]  # those for a person to review


class _Groups:
    def __init__(self, surveys: Mapping[int, Survey]) -> None:
        self._surveys = surveys
        self.of = {listing_id: [listing_id] for listing_id in surveys}
        self.kept_from: dict[int, set[int]] = defaultdict(set)

    def undecided(self, a: int, b: int) -> bool:
        """Whether two listings are in separate groups that no ruling keeps apart."""
        if self.of[a] is self.of[b]:
            return False
        return not any(self.of[other] is self.of[b] for one in self.of[a] for other in self.kept_from[one])

    def may_join(self, a: int, b: int) -> bool:
        """Whether two listings' groups can join, with no ruling or contradiction between them."""
        return self.undecided(a, b) and not any(
            contradiction(x.sketch, y.sketch) for x, y in self.pairs(a, b)
        )

    def pairs(self, a: int, b: int) -> Iterator[tuple[Survey, Survey]]:
        return ((self._surveys[x], self._surveys[y]) for x, y in product(self.of[a], self.of[b]))

    def join(self, a: int, b: int) -> None:
        smaller, larger = sorted((self.of[a], self.of[b]), key=len)
        larger += smaller
        self.of.update(dict.fromkeys(smaller, larger))

    def keep_apart(self, a: int, b: int) -> None:
        self.kept_from[a].add(b)
        self.kept_from[b].add(a)


def group(
    model: Model, settings: MatchingSettings, surveys: Mapping[int, Survey], rulings: Sequence[Ruling] = ()
) -> Grouping:
    """Group the surveyed listings into homes.

    `rulings` come newest first: each outranks older ones, and all outrank the model.
    """
    proposed = sorted(_links(model, surveys, settings.review), key=lambda link: (-link.log_odds, link[:2]))
    barred: set[tuple[int, int]] = set()
    while True:
        groups, links = _ruled(surveys, rulings), []
        for link in proposed:
            strong = link.score >= settings.duplicate and link[:2] not in barred
            if strong and groups.may_join(link.a, link.b) and _agree(model, link, groups, settings.duplicate):
                groups.join(link.a, link.b)
                links.append(link)
        unjoined = [link for link in proposed if groups.undecided(link.a, link.b)]
        if not (toss_ups := _toss_ups(links, unjoined)):
            break
        barred |= toss_ups
    distinct = {members[0]: members for members in groups.of.values()}
    return Grouping(sorted(map(sorted, distinct.values())), links, list(_doubts(groups, unjoined)))


def _links(model: Model, surveys: Mapping[int, Survey], least: float) -> Iterator[Edge]:
    pairs = {
        (min(one, fit.other.id), max(one, fit.other.id))
        for one, view in surveys.items()
        for fit in view.contenders
        if fit.other.id in surveys and probability(fit.log_odds) >= least
    }
    for a, b in pairs:
        levels = weigh(model, surveys[a], surveys[b])
        if (link := Edge(a, b, model.log_odds(levels), levels)).score >= least:
            yield link


def _ruled(surveys: Mapping[int, Survey], rulings: Sequence[Ruling]) -> _Groups:
    groups = _Groups(surveys)
    for a, b, same in rulings:
        if a in surveys and b in surveys and groups.undecided(a, b):
            (groups.join if same else groups.keep_apart)(a, b)
    return groups


def _toss_ups(links: list[Edge], unjoined: list[Edge]) -> set[tuple[int, int]]:
    """Links that beat an equally good one to another home only by coming first."""
    passed_over = {end: link.log_odds for link in reversed(unjoined) for end in link[:2]}
    return {
        link[:2]
        for link in links
        if any(abs(link.log_odds - passed_over.get(end, -inf)) < TIE for end in link[:2])
    }


def _agree(model: Model, link: Edge, groups: _Groups, threshold: float) -> bool:
    """Whether two groups are each other's best match, and alike on average rather than by one link."""
    if link.levels["rivals"] in ("an equal one", "a better one"):  # however good the evidence
        return False
    if names_one_property(link.levels):
        return True
    scores = []
    for a, b in groups.pairs(link.a, link.b):
        levels = weigh(model, a, b)
        score = probability(model.log_odds(levels))
        # A pair with only figures to compare is no argument against, nor is a likely one across portals.
        if "basis" not in levels and not (levels.get("portal") == "different" and 0.5 <= score < threshold):
            scores.append(score)
    return fmean(scores or [link.score]) >= threshold


def _doubts(groups: _Groups, unjoined: list[Edge]) -> Iterator[Edge]:
    """The best link between each two groups."""
    asked = set()
    asked_about: Counter[int] = Counter()
    for link in unjoined:
        ends = frozenset(groups.of[one][0] for one in (link.a, link.b))
        room = all(asked_about[end] < MOST_DOUBTS for end in ends)
        if room and ends not in asked and groups.may_join(link.a, link.b):
            asked.add(ends)
            asked_about.update(ends)
            yield link
