"""Rough exchange rates, from `exchange.toml`."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any


@cache
def rough_rates() -> dict[str, Any]:
    """The `steady` and `sliding` currencies that a US dollar buys, and their `margin`."""
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


def per_dollar(currency: str | None) -> float | None:
    rate = rough_rates()["steady"].get(currency) or rough_rates()["sliding"].get(currency)
    return float(rate) if rate else None
