"""The agents and landlords among Overture's places.

They are read in a process of its own, which Ctrl-C can stop, and which takes Arrow's memory with it.
"""

import asyncio
import json
import math
import sys
from collections.abc import Iterator
from contextlib import redirect_stdout, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from doorstep.model import DoorstepError
from doorstep.model.errors import MissingExtra

Box = tuple[float, float, float, float]  # west, south, east, north

# The hierarchy changes between releases, so any of a place's terms counts.
KINDS = frozenset(("real_estate_agent", "apartment_agent", "property_management", "housing_cooperative"))
MOST_SECONDS = 300

_COLUMNS = ["names", "websites", "taxonomy"]
_KM_A_DEGREE = 111.2


def box_around(centre: tuple[float, float], radius_km: float) -> Box:
    north = radius_km / _KM_A_DEGREE
    east = north / max(math.cos(math.radians(centre[0])), 0.1)
    return centre[1] - east, centre[0] - north, centre[1] + east, centre[0] + north


async def ask_overture(box: Box, file: str | None) -> list[tuple[str, str | None]]:
    """Ask Overture for the websites of a city's agents, each with its owner's name."""
    if not find_spec("pyarrow" if file else "overturemaps"):
        raise MissingExtra("discovery", "It")
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-P", "-m", __name__, json.dumps([box, file]), stdout=pipe, stderr=pipe
    )
    try:
        found, said = await asyncio.wait_for(process.communicate(), MOST_SECONDS)
    except TimeoutError:
        raise DoorstepError(f"Its places were not read within {MOST_SECONDS} seconds.") from None
    finally:
        with suppress(ProcessLookupError):
            process.kill()
        await process.wait()
    if process.returncode:
        reason = said.decode(errors="replace").strip().rpartition("\n")[2]
        raise DoorstepError(f"Its places could not be read: {reason[:200]}")
    return [(website, name) for website, name in json.loads(found)]


def read_places(box: Box, file: str | None) -> Iterator[tuple[str, str | None]]:
    """Yield each agent's website and name in a box, from the latest release or from a downloaded file."""
    for batch in _in_file(box, Path(file).expanduser()) if file else _in_release(box):
        for place in batch.select(_COLUMNS).to_pylist():
            kinds = place["taxonomy"] or {}
            terms = (kinds.get("primary"), *(kinds.get("hierarchy") or ()), *(kinds.get("alternates") or ()))
            if place["websites"] and not KINDS.isdisjoint(terms):
                yield from ((url, (place["names"] or {}).get("primary")) for url in place["websites"])


def _in_release(box: Box) -> Any:
    from overturemaps import record_batch_reader

    if (batches := record_batch_reader("place", bbox=box, connect_timeout=20, request_timeout=60)) is None:
        raise DoorstepError("the latest release did not open")
    return batches


def _in_file(box: Box, path: Path) -> Any:
    from pyarrow.dataset import dataset, field

    inside = (field("bbox", "xmax") > box[0]) & (field("bbox", "xmin") < box[2])
    inside &= (field("bbox", "ymax") > box[1]) & (field("bbox", "ymin") < box[3])
    return dataset(path).to_batches(columns=_COLUMNS, filter=inside)


if __name__ == "__main__":
    with redirect_stdout(sys.stderr):  # the package prints its errors
        places = list(read_places(*json.loads(sys.argv[1])))
    json.dump(places, sys.stdout)
