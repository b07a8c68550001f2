"""Lengths of time as people type them."""

import re
from datetime import timedelta

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
_DURATION = re.compile(r"(\d{1,6}(?:\.\d+)?)\s*([smhdw])")


def read_duration(text: str) -> timedelta:
    found = _DURATION.fullmatch(text.strip().lower())
    if not found or not float(found[1]):
        raise ValueError(f"'{text}' is not a length of time; write it like 30s, 2m, 1h or 7d")
    return timedelta(seconds=float(found[1]) * _SECONDS[found[2]])


def write_duration(length: timedelta) -> str:
    """Write a length of time in the largest unit that fits: 90 seconds is `1.5m`."""
    seconds = length.total_seconds()
    unit = next((unit for unit in "dhm" if seconds >= _SECONDS[unit]), "s")
    return f"{round(seconds / _SECONDS[unit], 1):g}{unit}"
