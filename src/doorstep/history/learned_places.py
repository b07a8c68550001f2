"""Judge the learned places again, by their own listings, when an upgrade brings a better reading."""

from collections import Counter, defaultdict
from dataclasses import replace

from sqlalchemy import Connection, select

from doorstep.history.placement import PLACE_ROWS, PlaceRow, place_again, stated_place
from doorstep.installation import Installation
from doorstep.model.text import squeeze
from doorstep.places import Gazetteer, Place, learn, locate
from doorstep.places.edits import Moves, forget_places, record_moves
from doorstep.places.stored import save_places, stored_gazetteer, stored_places
from doorstep.store.batches import batches
from doorstep.store.database import lock_catalog
from doorstep.store.rows import fetch
from doorstep.store.schema.history import listings
from doorstep.store.schema.places import places

_WITNESSES = 200  # listings for each key
_KEYS = select(listings.c.id, listings.c.place_key)


def judge_learned_places(connection: Connection, installation: Installation) -> Moves:
    """Check each learned place against its listings, and return the keys that have moved.

    A place that its listings still teach keeps its key. Any other leads to where they go.
    """
    lock_catalog(connection)
    learned, witnesses = stored_places(connection, places.c.learned), _witnesses(connection)
    theirs = {key for place in stored_places(connection, ~places.c.learned) for key in _lineage(place.key)}
    chains = _read_afresh(connection, witnesses)
    going: dict[str, Place] = {}
    for place in learned:  # parents first
        heard = chains.get(place.key, [])
        same = [link for chain in heard for link in chain if _is_same(place, link)]
        is_upheld = len(same) * 2 >= len(heard) if place.level == "city" else same or not heard
        if place.key not in theirs and (place.parent_key in going or not is_upheld):
            going[place.key] = place
        elif place.level == "city" and same:  # of two Portlands, the key stays with the one that had most
            [(centre, _)] = Counter(link.centre for link in same).most_common(1)
            save_places(connection, [replace(place, centre=centre)], learned=True)
    forget_places(connection, going)
    return _follow_listings(connection, installation, going, witnesses)


def _follow_listings(
    connection: Connection,
    installation: Installation,
    going: dict[str, Place],
    witnesses: dict[str, list[int]],
) -> Moves:
    gone_to: dict[str, Counter[str]] = defaultdict(Counter)
    for batch in batches([one for key in going for one in witnesses.get(key, ())]):
        rows = fetch(connection, PlaceRow, PLACE_ROWS.where(listings.c.id.in_(batch)).order_by(listings.c.id))
        place_again(connection, installation, rows, geocoded={})
        now = dict(connection.execute(_KEYS.where(listings.c.id.in_(batch))).all())
        for row in rows:
            for old in _lineage(row["place_key"] or ""):
                gone_to[old].update(_lineage(now[row["id"]] or ""))
    gazetteer = stored_gazetteer(connection)
    heirs = {key: _heir(place, gone_to[key], gazetteer) for key, place in going.items()}
    moves = {key: heir for key, heir in heirs.items() if heir and not gazetteer.get(key)}
    record_moves(connection, moves)
    return moves


def _witnesses(connection: Connection) -> dict[str, list[int]]:
    """The ids of the first listings with each key."""
    found: dict[str, list[int]] = defaultdict(list)
    for listing_id, key in connection.execute(_KEYS.order_by(listings.c.id)):
        if key and len(found[key]) < _WITNESSES:
            found[key].append(listing_id)
    return found


def _read_afresh(connection: Connection, witnesses: dict[str, list[int]]) -> dict[str, list[list[Place]]]:
    """For each stored key, the chains that its listings would have if nothing had been learned before."""
    gazetteer = Gazetteer(stored_places(connection, ~places.c.learned))
    chains = defaultdict(list)
    for batch in batches(sorted(one for ids in witnesses.values() for one in ids)):
        query = PLACE_ROWS.where(listings.c.id.in_(batch)).order_by(listings.c.id)
        for row in fetch(connection, PlaceRow, query):
            listing = stated_place(row)
            gazetteer.add(learn(listing, gazetteer))
            place = locate(listing, gazetteer)
            for key in _lineage(row["place_key"] or ""):
                chains[key].append(gazetteer.chain(place.key) if place else [])
    return chains


def _is_same(old: Place, new: Place) -> bool:
    is_same_kind = (old.level == "city") == (new.level == "city")
    return is_same_kind and old.country == new.country and squeeze(old.name) == squeeze(new.name)


def _heir(old: Place, counts: Counter[str], gazetteer: Gazetteer) -> str | None:
    """The place of its name that its listings went to, or else the smallest that has as many as any."""
    keys = [key for key, _ in counts.most_common()]
    for place in filter(None, map(gazetteer.get, keys)):
        if squeeze(place.name) == squeeze(old.name):
            return place.key
    shared = [key for key in keys if counts[key] == counts[keys[0]]]
    return max(shared, key=lambda key: key.count("/"), default=None)


def _lineage(key: str) -> list[str]:
    """The key and those of the places around it."""
    pieces = key.split("/")
    return ["/".join(pieces[:end]) for end in range(2, len(pieces) + 1)]
