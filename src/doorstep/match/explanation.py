"""Evidence as people read it."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from doorstep.match.contradictions import contradiction
from doorstep.match.evidence import Levels
from doorstep.match.model.weights import Model, probability
from doorstep.match.survey import Survey, weigh

WORTH_SAYING = 0.25  # log-odds


class Finding(NamedTuple):
    field: str
    level: str
    weight: float | None  # log-odds for one home; None for a contradiction, which rules it out


Evidence = list[Finding]


def evidence_of(model: Model, levels: Levels) -> Evidence:
    return [Finding(field, level, model.weights[field, level]) for field, level in levels.items()]


def stored_evidence(stored: Mapping[str, Sequence[Any]]) -> Evidence:
    return [Finding(field, *found) for field, found in stored.items()]


def assess(model: Model, a: Survey, b: Survey) -> tuple[float, Evidence]:
    """The probability that any two listings are one home, and why."""
    if found := contradiction(a.sketch, b.sketch):
        return 0.0, [Finding(*found, None)]
    levels = weigh(model, a, b)
    return probability(model.log_odds(levels)), evidence_of(model, levels)


def in_words(evidence: Evidence) -> str:
    """`For: address (same building), price (same). Against: floor (different).`"""
    strongest_first = sorted(evidence, key=lambda found: -abs(found.weight or 0))
    sides = {
        "Ruled out by": [found for found in strongest_first if found.weight is None],
        "For": [found for found in strongest_first if (found.weight or 0) >= WORTH_SAYING],
        "Against": [found for found in strongest_first if (found.weight or 0) <= -WORTH_SAYING],
    }
    return " ".join(
        f"{side}: {', '.join(f'{found.field} ({found.level})' for found in findings)}."
        for side, findings in sides.items()
        if findings
    )
