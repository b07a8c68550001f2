"""Logistic regression that starts from a model and moves only as far as the examples justify."""

from collections import Counter
from collections.abc import Collection, Iterable

import numpy as np

from doorstep.match.evidence import Levels
from doorstep.match.model.weights import Model


def fit(
    prior: Model,
    examples: Iterable[tuple[Levels, bool]],
    *,
    pull: float,
    fixed: Collection[tuple[str, str]] = (),
) -> Model:
    """Fit a model's weights to judged pairs, starting from the prior.

    `pull` holds each weight to its prior; a level that no example shows, or a `fixed` one, keeps it.
    """
    tally = Counter((frozenset(levels.items()), same) for levels, same in examples)
    free = [key for key in prior.weights if key not in fixed]
    shown = np.array([[True, *(key in levels for key in free)] for levels, _ in tally], dtype=float)
    before = np.array([prior.log_odds(dict(levels)) for levels, _ in tally])
    answers = np.array([same for _, same in tally], dtype=float)
    counts = np.array(list(tally.values()), dtype=float)

    def cost(change: np.ndarray) -> float:
        odds = before + shown @ change
        return float(counts @ (np.logaddexp(0, odds) - answers * odds) + pull * change @ change / 2)

    change = np.zeros(len(free) + 1)
    for _ in range(50):  # Newton's method, which settles in about ten steps
        chances = np.exp(-np.logaddexp(0, -(before + shown @ change)))
        slope = shown.T @ (counts * (chances - answers)) + pull * change
        curvature = (shown.T * counts * chances * (1 - chances)) @ shown + pull * np.eye(len(change))
        step = np.linalg.solve(curvature, slope)
        while cost(change - step) > cost(change):
            step /= 2
        change -= step
        if np.abs(step).max() < 1e-4:
            break
    moved = {key: prior.weights[key] + float(by) for key, by in zip(free, change[1:], strict=True)}
    return Model(prior.start + float(change[0]), prior.weights | moved)
