"""The weight of every feature that the generic reader notices. They are data, in `weights.toml`.

That file is fitted on labelled pages from `benchmarks/reading_prior.toml`. After adding a feature to the
prior, run `python -m benchmarks.fit_reading --write`. The weights of cards and of address lines have no
labels to be fitted on, and keep their prior.
"""

import tomllib
from collections.abc import Mapping
from pathlib import Path

FILE = Path(__file__).with_name("weights.toml")

Signs = Mapping[str, float]  # features, each with how far it holds: mostly 0 or 1


def read_weights(path: Path) -> dict[str, float]:
    """Read a file of weights, by `table.name`."""
    tables = tomllib.loads(path.read_text(encoding="utf-8"))
    return {f"{table}.{name}": weight for table in tables for name, weight in tables[table].items()}


WEIGHTS = read_weights(FILE)


def weigh(signs: Signs) -> float:
    return sum([WEIGHTS[feature] * degree for feature, degree in signs.items() if degree])
