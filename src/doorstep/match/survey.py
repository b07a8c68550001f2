"""Weighs a listing against its candidates, in the light of the other homes around it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from math import inf

from doorstep.match.boilerplate import Common, common_parts
from doorstep.match.clones import Clone, clones_among
from doorstep.match.contradictions import contradiction, evidently_another_property
from doorstep.match.evidence import Levels, compare
from doorstep.match.location import SAME_BUILDING
from doorstep.match.look_alikes import (
    MORE_THAN_A_FEW,
    close_in_size,
    in_a_crowd,
    look_alike_level,
    look_alikes,
    rarity_level,
    similar_nearby,
    twins_level,
)
from doorstep.match.model.weights import Model
from doorstep.match.sketch import Sketch, is_new

PLAUSIBLE = -4.0  # log-odds under which a candidate is neither a match nor a rival
MOST_CONTENDERS = 12
TIE = 0.5  # log-odds within which two candidates are equally good
DISAGREES = -2.0
_FACTS = {"price", "size", "rooms", "floor", "address", "distance", "place"}


@dataclass(slots=True)
class Fit:
    """How one candidate compares, before rivals are considered."""

    other: Sketch
    levels: Levels
    log_odds: float


@dataclass(slots=True)
class Survey:
    """One listing's view of its candidates."""

    sketch: Sketch
    common: Common
    look_alikes: list[Sketch]
    in_a_crowd: bool
    twins: str | None
    close: list[Sketch]  # in size
    crowded: Collection[str]
    clones: list[Clone] = field(default_factory=list)
    contenders: list[Fit] = field(default_factory=list)  # the best first
    fits: dict[tuple[Sketch, Sketch], Fit] = field(default_factory=dict)  # all that were worked out


def survey(model: Model, sketch: Sketch, candidates: Sequence[Sketch], crowded: Collection[str]) -> Survey:
    """Weigh a listing against each of its candidates.

    `crowded` names the kinds of block that held too many listings to read.
    """
    ruled_out = {other: contradiction(sketch, other) for other in candidates}
    other_properties = [
        other for other, why in ruled_out.items() if evidently_another_property(sketch, other, why)
    ]
    # With another size, only the address of the home itself could still make a match.
    hopeless = set() if sketch.address.unit or sketch.property_type == "house" else set(other_properties)
    possible = [other for other, why in ruled_out.items() if not why and other not in hopeless]
    common = common_parts(sketch, candidates, other_properties)
    around = similar_nearby(sketch, candidates)
    alike = look_alikes(sketch, around)
    twins, close = twins_level(sketch, around), close_in_size(sketch, candidates)
    # One advert's word that the building is new holds for the flats like it.
    priced_alike = (other for other in close if other.prices[:1] == sketch.prices[:1])
    common.new_building = any(map(is_new, (sketch, *around, *priced_alike)))
    view = Survey(sketch, common, alike, in_a_crowd(sketch, crowded), twins, close, crowded)
    fits = [fit for other in possible if (fit := _fit(model, view, sketch, other)).log_odds >= PLAUSIBLE]
    view.contenders = sorted(fits, key=lambda fit: (-fit.log_odds, fit.other.id))[:MOST_CONTENDERS]
    view.clones = clones_among(sketch, candidates)
    return view


def weigh(model: Model, a: Survey, b: Survey) -> Levels:
    """All the evidence on a pair. It is seen from both sides, and the more doubtful view counts."""
    from_a, from_b = _fit(model, a, a.sketch, b.sketch), _fit(model, b, b.sketch, a.sketch)
    lead = min(_lead(model, a, from_a), _lead(model, b, from_b))
    return min(from_a, from_b, key=lambda fit: fit.log_odds).levels | {"rivals": _rival_level(lead)}


def _fit(model: Model, view: Survey, one: Sketch, other: Sketch) -> Fit:
    fit = view.fits.get((one, other))
    if fit is None:
        levels = compare(one, other, view.common)
        if "row" not in levels:
            levels |= _surroundings(view, one, other)
            if rare := rarity_level(one, other, levels, view.close, view.crowded):
                levels["figures"] = rare
                if (
                    levels.get("address") not in SAME_BUILDING
                    and levels.get("look-alikes") in MORE_THAN_A_FEW
                ):
                    del levels["look-alikes"]  # a street always has flats of about one size
        fit = view.fits[one, other] = Fit(other, levels, model.log_odds(levels))
    return fit


def _surroundings(view: Survey, one: Sketch, other: Sketch) -> Levels:
    levels = {}
    if around := "a crowd" if view.in_a_crowd else look_alike_level(view.sketch, other, view.look_alikes):
        levels["look-alikes"] = around
    if view.twins and one.source == other.source:
        levels["identical flats"] = view.twins
    return levels


def _lead(model: Model, view: Survey, fit: Fit) -> float:
    """By how much a candidate beats the best one that is not just another advert for the same home."""
    # A home that is advertised twice on one portal is expected to be on the next twice too.
    doubled = fit.log_odds > 0 and any(
        double.other.source == view.sketch.source and double.log_odds >= 0 and double is not fit
        for double in view.contenders
    )
    for rival in view.contenders:
        if rival is fit:
            continue
        if contradiction(fit.other, rival.other) or (not doubled and _unlike(model, view, fit, rival)):
            return fit.log_odds - rival.log_odds
    return inf


def _unlike(model: Model, view: Survey, one: Fit, other: Fit) -> bool:
    between = _fit(model, view, one.other, other.other)
    portals = {one.other.source, other.other.source}
    disagree = any(
        model.weights[found] <= DISAGREES for found in between.levels.items() if found[0] in _FACTS
    )
    # Two portals may show too little to be linked with each other. Both may still be right.
    if len(portals) == 2 and "basis" in between.levels:
        return disagree
    return between.log_odds < 0 and (disagree or len(portals - {view.sketch.source}) < 2)


def _rival_level(lead: float) -> str:
    if lead > 3:
        return "none"
    if lead > TIE:
        return "a weaker one"
    return "an equal one" if lead > -TIE else "a better one"
