"""A file's name is a poor name for a source: every agency's software calls its file `export.csv`."""

from collections import Counter

import orjson
from sqlalchemy import Connection, select

from doorstep.collect.files.options import NAME_THE_SOURCE
from doorstep.collect.files.staged_rows import Staging
from doorstep.history.dumps.series import dumps_of
from doorstep.model import DoorstepError
from doorstep.store.batches import Values, batches
from doorstep.store.schema.history import listings

ENOUGH = 500  # rows to compare

_TELLING = ("url", "address", "postcode", "title", "area_m2")
_VAGUE = ("city", "neighbourhood", "bedrooms", "rooms")
_STORED = select(
    *listings.c["external_id", *_TELLING, "bedrooms", "rooms"],
    listings.c.stated_city.label("city"),
    listings.c.stated_neighbourhood.label("neighbourhood"),
)


def refuse_a_namesake(connection: Connection, staging: Staging, source: str, digest: str) -> None:
    """Raises if most of the ids that the rows share with the source belong to other homes there."""
    series = dumps_of(connection, source)
    if not series or any(dump.hash == digest for dump in series):
        return
    of_source, verdicts = _STORED.filter_by(source_id=series[0].source_id), Counter[bool | None]()
    for batch in map(dict, batches(staging.descriptions(source))):
        stored = connection.execute(of_source.where(listings.c.external_id.in_(batch))).mappings()
        verdicts.update(_is_another(dict(row), orjson.loads(batch[row["external_id"]])) for row in stored)
        if verdicts.total() >= ENOUGH:
            break
    if verdicts[True] > verdicts[False]:
        raise DoorstepError(
            f"An earlier file with this name made the source {source}, and this one gives its ids to other "
            f"homes, so nothing was imported. If they really are the same source's, its name is {source}.",
            NAME_THE_SOURCE,
        )


def _is_another(stored: Values, row: Values) -> bool | None:
    """Whether a row is another home than the stored one. None if they have nothing to compare."""
    for names in (_TELLING, _VAGUE):
        if differs := [
            stored[name] != row[name] for name in names if name in row and stored[name] is not None
        ]:
            return any(differs) if names is _VAGUE else 2 * sum(differs) >= len(differs)
    return None
