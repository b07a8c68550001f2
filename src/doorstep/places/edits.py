"""The user's changes to the gazetteer. Follow each with `reapply_places`."""

from collections.abc import Collection, Sequence

from sqlalchemy import Connection

from doorstep.model import UsageError
from doorstep.places import Gazetteer, Place, new_place
from doorstep.places.place import city_key
from doorstep.places.stored import new_edition, save_places, stored_gazetteer, stored_places
from doorstep.places.words import parts, words
from doorstep.store.batches import batches
from doorstep.store.database import lock_catalog
from doorstep.store.schema.places import place_moves, places

Moves = dict[str, str]  # the new key of each place that was replaced


def add_alias(connection: Connection, alias: str, place: Place) -> Moves:
    """Give a place another name, and return the places that moved.

    A place that was learned under this name is replaced by the one that it stands for.
    """
    lock_catalog(connection)
    alias = " ".join(alias.split())
    if len(parts(alias)) != 1 or not any(map(str.isalpha, alias)):
        raise UsageError(
            "An alias is one name, with no commas or brackets. Give the part that names the place."
        )
    gazetteer = stored_gazetteer(connection)
    learned = {known.key for known in stored_places(connection, places.c.learned)}
    rivals = [
        other
        for other in gazetteer.within(place.key.partition("/")[0])
        if words(alias) in map(words, (other.name, *other.aliases))
        and other.key != place.key
        and (other.level == "city" or city_key(other.key) == city_key(place.key))
    ]
    for rival in rivals:
        if rival.holds(place) or any(inner.key not in learned for inner in gazetteer.within(rival.key)):
            raise UsageError(f"'{alias}' already names {rival.key}. Choose another alias.")
    centre = None if gazetteer.get(place.key) else place.centre  # a town that no listing has named yet
    save_places(connection, [Place(place.key, place.name, place.level, (alias,), centre)], learned=False)
    return _replace_learned(connection, {rival.key: place.key for rival in rivals})


def remove_alias(connection: Connection, alias: str, place: Place) -> None:
    lock_catalog(connection)
    added = [name for known in stored_places(connection, places.c.key == place.key) for name in known.aliases]
    kept = [name for name in added if words(name) != words(alias)]
    if kept == added:
        raise UsageError(f"'{alias}' is not an alias that you gave {place.key}.")
    connection.execute(places.update().where(places.c.key == place.key).values(aliases=kept))
    new_edition(connection)


def settled_gazetteer(connection: Connection) -> Gazetteer:
    """The gazetteer that an imported file is fitted to: every place but the learned areas of cities."""
    return Gazetteer(stored_places(connection, ~places.c.learned | (places.c.level == "city")))


def import_places(connection: Connection, imported: Sequence[Place]) -> Moves:
    """Store imported places, and return the places that moved.

    An imported place replaces one that was learned under its name in its city.
    """
    lock_catalog(connection)
    save_places(connection, imported, learned=False)
    named = {
        (city_key(new.key), words(name)): new.key for new in imported for name in (new.name, *new.aliases)
    }
    learned = stored_places(connection, places.c.learned)
    return _replace_learned(
        connection,
        {old.key: key for old in learned if (key := named.get((city_key(old.key), words(old.name))))},
    )


def _replace_learned(connection: Connection, replaced: Moves) -> Moves:
    """Move replaced places, and the learned ones inside them, to their new keys. Return every move."""
    prefixes = tuple(f"{key}/" for key in replaced)
    going = [old for old in stored_places(connection, places.c.learned) if f"{old.key}/".startswith(prefixes)]
    forget_places(connection, [old.key for old in going])
    gazetteer, moves = stored_gazetteer(connection), dict(replaced)
    for old in going:
        if old.key in moves:
            continue
        parent_key = moves.get(old.parent_key, old.parent_key)
        if known := gazetteer.names(city_key(parent_key)).named(words(old.name), fuzzy=True):
            moves[old.key] = known.keys[0]
        else:
            moved = new_place(parent_key, old.name, centre=old.centre)
            save_places(connection, [moved], learned=True)
            moves[old.key] = moved.key
    record_moves(connection, moves)
    return moves


def forget_places(connection: Connection, keys: Collection[str]) -> None:
    for batch in batches(keys):
        connection.execute(places.delete().where(places.c.key.in_(batch)))
    new_edition(connection)


def record_moves(connection: Connection, moves: Moves) -> None:
    """Store the new keys of replaced places, so that an old key finds its place even after two moves."""
    for old, new in moves.items():
        connection.execute(place_moves.update().filter_by(new_key=old).values(new_key=new))
        connection.execute(place_moves.delete().filter_by(old_key=old))
        connection.execute(place_moves.insert().values(old_key=old, new_key=new))
    new_edition(connection)
