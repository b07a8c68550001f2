"""A user's do-not-mail list: names, addresses and parcel ids that none of their exports holds.

An entry is tried as each of the three, and in doubt it applies: a lost lead costs less than a letter to
somebody who asked for none.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from typing import TypedDict

from sqlalchemy import Connection, func, select

from doorstep.model import UsageError
from doorstep.model.errors import NotFound
from doorstep.model.text import fold
from doorstep.places.address.doors import read_doors
from doorstep.places.address.postcodes import read_ending
from doorstep.records.lists.letters import Row
from doorstep.records.match.parcel_ids import id_keys, same_id
from doorstep.store.batches import upsert
from doorstep.store.rows import fetch
from doorstep.store.schema.records import do_not_mail

LONGEST_ENTRY = 300
MOST_ENTRIES = 50_000  # of one user

_BOX = re.compile(r"\b(?:p\W*o\W*b(?:ox)?|box)\W*0*(\d+)", re.I)
_AFTER_A_NAME = re.compile(rf", (?=[\d(+]|{_BOX.pattern})", re.I)
_NO_PART_OF_A_NAME = frozenset(("and", "the", "mr", "mrs", "ms", "dr", "jr", "sr", "et", "al", "llc", "inc"))


class Entry(TypedDict):
    id: int
    entry: str
    added_at: datetime


def entries_of(connection: Connection, owner_id: int) -> list[Entry]:
    return fetch(
        connection, Entry, select(do_not_mail).filter_by(owner_id=owner_id).order_by(do_not_mail.c.id)
    )


def add_entries(connection: Connection, owner_id: int, lines: Iterable[str], now: datetime) -> int:
    """Add lines to a user's do-not-mail list.

    Returns how many are new. A line may be the cells of a spreadsheet's row.
    """
    entries = dict.fromkeys(filter(None, map(_tidied, lines)))
    if not entries:
        raise UsageError("Give a name, an address or a parcel id.")
    for entry in entries:
        if len(entry) > LONGEST_ENTRY or not entry.isprintable():
            raise UsageError(f"An entry is one line of at most {LONGEST_ENTRY} characters: {entry[:40]!r}")
    count = select(func.count()).where(do_not_mail.c.owner_id == owner_id)
    before = connection.scalar(count) or 0
    if before + len(entries) > MOST_ENTRIES:
        raise UsageError(f"A do-not-mail list holds {MOST_ENTRIES:,} entries. Remove some first.")
    rows = [{"owner_id": owner_id, "entry": entry, "added_at": now} for entry in entries]
    connection.execute(upsert(connection, do_not_mail).on_conflict_do_nothing(), rows)
    return (connection.scalar(count) or 0) - before


def remove_entry(connection: Connection, owner_id: int, entry_id: int) -> None:
    if not connection.execute(do_not_mail.delete().filter_by(owner_id=owner_id, id=entry_id)).rowcount:
        raise NotFound(f"Your do-not-mail list has no entry {entry_id}.")


def do_not_mail_test(connection: Connection, owner_id: int) -> Callable[[Row], str | None]:
    """A function that gives the entry, if any, that keeps a parcel out of this user's exports."""
    by_key: dict[str, list[str]] = defaultdict(list)
    for one in entries_of(connection, owner_id):
        entry = one["entry"]
        longest = sorted(_telling_words(entry), key=len)[-1:]
        for key in {*id_keys(entry), *longest, *(key for key, _ in _doors(entry))}:
            by_key[key].append(entry)
    return (lambda row: _entry_for(row, by_key)) if by_key else lambda row: None


def _entry_for(row: Row, by_key: dict[str, list[str]]) -> str | None:
    for key in id_keys(row["parcel_id"]):
        for entry in by_key.get(key, ()):
            if same_id(entry, row["parcel_id"]):
                return entry
    name = _words(f"{row['owner'] or ''} {row['mail_name'] or ''}")
    for word in sorted(name):
        for entry in by_key.get(word, ()):
            if _telling_words(entry) <= name:
                return entry
    for address, postcode in ((row["mail_address"], row["mail_postcode"]), (row["address"], row["postcode"])):
        for key, door in _doors(address or ""):
            for entry in by_key.get(key, ()):
                stated = dict(_doors(entry))[key]
                if _agree(read_ending(entry).postcode, postcode) and all(map(_agree, stated, door)):
                    return entry
    return None


def _doors(text: str) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Each box or house, with what tells it from another of that number and street."""
    if box := _BOX.search(text):
        yield f"box {box[1]}", ()
    for door in read_doors(text):
        for number in door.numbers:
            yield f"{number} {door.street.name}", (door.street.direction, door.street.type, door.unit)


def _agree(ours: str | None, theirs: str | None) -> bool:
    return not ours or not theirs or ours == theirs


def _words(name: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", re.sub(r"['’]|\.(?=\w\b)", "", fold(name)))) - _NO_PART_OF_A_NAME


def _telling_words(entry: str) -> set[str]:
    """The words of an entry's name that an owner's name must have.

    Initials are left out, as a roll may lack them, except in a name such as K & J Rentals.
    """
    words = _words(_AFTER_A_NAME.split(entry)[0])
    whole = {word for word in words if len(word) > 1 or word.isdigit()}
    return whole if len(whole) > 1 and "&" not in entry else words


def _tidied(line: str) -> str:
    cells = (" ".join(cell.split()) for cell in re.split(r"[\t,]", line.replace('"', "")))
    return ", ".join(filter(None, cells))
