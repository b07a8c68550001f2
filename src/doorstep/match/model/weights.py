"""Weights of evidence: each level of each field adds to the log-odds that two adverts show one home."""

import tomllib
from dataclasses import dataclass
from functools import cache
from math import exp
from pathlib import Path

from doorstep.match.evidence import Levels

DEFAULT_MODEL = Path(__file__).with_name("default_model.toml")


@dataclass(frozen=True, slots=True)
class Model:
    start: float
    weights: dict[tuple[str, str], float]  # by field and level

    def log_odds(self, levels: Levels) -> float:
        return self.start + sum(map(self.weights.__getitem__, levels.items()))


def probability(log_odds: float) -> float:
    return 1 / (1 + exp(-max(log_odds, -50)))


@cache
def default_model() -> Model:
    return read_model(DEFAULT_MODEL.read_text(encoding="utf-8"))


def read_model(text: str) -> Model:
    fields = tomllib.loads(text)
    start = fields.pop("start")
    return Model(start, {(field, level): fields[field][level] for field in fields for level in fields[field]})


def model_text(model: Model, comment: str) -> str:
    lines = [*(f"# {line}" for line in comment.splitlines()), f"start = {model.start:.2f}"]
    for field in dict.fromkeys(field for field, _ in model.weights):
        lines += ["", f'["{field}"]' if " " in field else f"[{field}]"]
        lines += [f'"{key[1]}" = {weight:.2f}' for key, weight in model.weights.items() if key[0] == field]
    return "\n".join(lines) + "\n"
