"""From judgements of pairs to groups of listings, each of them one home. Reads and writes nothing."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from statistics import fmean
from typing import NamedTuple

from doorstep.match.contradictions import contradiction
from doorstep.match.evidence import Levels
from doorstep.match.model import Model, probability
from doorstep.match.survey import Survey, weigh
from doorstep.settings.matching import MatchingSettings

CERTAIN = 0.97  # a link this strong joins two groups even where their other members have little in common
MOST_DOUBTS = 3  # for each group, so that a tower does not flood the review queue


class Ruling(NamedTuple):
    """A person's word on two listings."""

    a: int
    b: int
    same: bool


class Link(NamedTuple):
    a: int  # the lower id
    b: int
    score: float
    levels: Levels


@dataclass
class Grouping:
    groups: list[list[int]]
    links: list[Link]  # those that joined two groups, the strongest first
    doubts: list[Link]  # those for a person to review


class _Groups:
    def __init__(self, ids: Iterable[int]) -> None:
        self.of = {listing_id: [listing_id] for listing_id in ids}
        self.kept_from: dict[int, set[int]] = defaultdict(set)

    def undecided(self, a: int, b: int) -> bool:
        """A "different" holds for the whole of both groups."""
        if self.of[a] is self.of[b]:
            return False
        return not any(self.of[other] is self.of[b] for one in self.of[a] for other in self.kept_from[one])

    def join(self, a: int, b: int) -> None:
        smaller, larger = sorted((self.of[a], self.of[b]), key=len)
        larger += smaller
        self.of.update(dict.fromkeys(smaller, larger))

    def keep_apart(self, a: int, b: int) -> None:
        self.kept_from[a].add(b)
        self.kept_from[b].add(a)


def group(
    model: Model, settings: MatchingSettings, surveys: Mapping[int, Survey], rulings: Iterable[Ruling] = ()
) -> Grouping:
    """`rulings` come newest first: each outranks older ones, and all outrank the model."""
    groups = _Groups(surveys)
    for a, b, same in rulings:
        if a in surveys and b in surveys and groups.undecided(a, b):
            (groups.join if same else groups.keep_apart)(a, b)
    links, unjoined = [], []
    for link in sorted(_links(model, surveys, settings.review), key=lambda link: (-link.score, link[:2])):
        if not groups.undecided(link.a, link.b):
            continue
        pairs = [(surveys[a], surveys[b]) for a, b in product(groups.of[link.a], groups.of[link.b])]
        if link.score >= settings.duplicate and _agree(model, link, pairs, settings.duplicate):
            groups.join(link.a, link.b)
            links.append(link)
        else:
            unjoined.append(link)
    distinct = {members[0]: members for members in groups.of.values()}
    return Grouping(sorted(map(sorted, distinct.values())), links, list(_doubts(groups, unjoined)))


def _links(model: Model, surveys: Mapping[int, Survey], least: float) -> Iterator[Link]:
    pairs = {
        (min(one, fit.other.id), max(one, fit.other.id))
        for one, view in surveys.items()
        for fit in view.contenders
        if fit.other.id in surveys and probability(fit.log_odds) >= least
    }
    for a, b in pairs:
        levels = weigh(model, surveys[a], surveys[b])
        if (score := probability(model.log_odds(levels))) >= least:
            yield Link(a, b, score, levels)


def _agree(model: Model, link: Link, pairs: list[tuple[Survey, Survey]], threshold: float) -> bool:
    """Whether two whole groups may join: no contradiction, and alike on average, not by one link alone."""
    if link.levels["rivals"] in ("an equal one", "a better one"):  # a toss-up, however good the evidence
        return False
    if any(contradiction(a.sketch, b.sketch) for a, b in pairs):
        return False
    if link.score >= CERTAIN or len(pairs) == 1:
        return True
    weighed = (weigh(model, a, b) for a, b in pairs)
    # A pair with nothing but figures to compare is no argument against.
    scores = [probability(model.log_odds(levels)) for levels in weighed if "basis" not in levels]
    return fmean(scores or [link.score]) >= threshold


def _doubts(groups: _Groups, unjoined: list[Link]) -> Iterator[Link]:
    """The best link between each two groups."""
    asked = set()
    asked_about: Counter[int] = Counter()
    for link in unjoined:
        ends = frozenset(groups.of[one][0] for one in (link.a, link.b))
        room = all(asked_about[end] < MOST_DOUBTS for end in ends)
        if room and ends not in asked and groups.undecided(link.a, link.b):
            asked.add(ends)
            asked_about.update(ends)
            yield link
