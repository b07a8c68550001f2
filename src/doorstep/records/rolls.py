"""Keep a roll's parcels, each under the keys that find it."""

import hashlib
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, fields
from datetime import date, datetime
from operator import attrgetter
from typing import Any

from sqlalchemy import Connection, Row, bindparam, select

from doorstep.model.signal import PARCEL_DETAILS, Parcel
from doorstep.model.text import fold
from doorstep.places.address.doors import read_doors
from doorstep.records.counties import LISTS, MATCH, ONLY, UNREAD
from doorstep.records.match.evidence import is_absentee, is_company
from doorstep.records.match.house_numbers import covered, joined
from doorstep.records.match.index import parcel_keys_of
from doorstep.records.precedence import NewerFile, Precedence
from doorstep.records.public_bodies import is_public_body
from doorstep.records.signals import close_lapsed
from doorstep.store import work
from doorstep.store.batches import Values, batches, insert_rows, update_rows, upsert
from doorstep.store.database import lock_catalog
from doorstep.store.erasures import Erased, load_erased
from doorstep.store.schema.records import (
    counties,
    parcel_keys,
    parcel_streets,
    parcels,
    property_parcels,
    signals,
)

_NAMES = [one.name for one in fields(Parcel)]
_values_of = attrgetter(*_NAMES)
_OWNER = {"owner", "owner_last_name"}
_MADE_FROM = {"land_use": "land_use_code", "last_sale_date": "last_sale_month", "lot_sqft": "lot_acres"}
# The columns of a roll, any of which states these of a parcel's fields.
_STATED_BY = (
    ({"address", "street"}, ("address",)),
    ({"address", "street", "town", "postcode"}, ("town", "state", "postcode")),
    ({"lot"}, ("block", "lot")),
    (_OWNER, ("owner", "previous_owner")),
    ({*_OWNER, "mail_address", "mail_street"}, [name for name in _NAMES if name.startswith("mail_")]),
    ({"value", "land_value"}, ("value", "land_value", "building_value")),
    ({"geometry", "latitude"}, ("latitude", "longitude", "boundary")),
    ({"other_ids"}, ("other_ids",)),
    *(({name, _MADE_FROM.get(name, name)}, (name,)) for name in PARCEL_DETAILS),
)
_FORGET_KEY = parcel_keys.delete().where(*(column == bindparam(column.name) for column in parcel_keys.c))


@dataclass
class Survey:
    """The reading of one roll, and what it shows of its county."""

    county_id: int
    precedence: Precedence
    columns: set[str]  # the fields that this roll has
    headers: Collection[str] = ()
    states: Counter[str | None] = field(default_factory=Counter)
    towns: set[str | None] = field(default_factory=set)
    postcodes: set[str | None] = field(default_factory=set)
    streets: set[str] = field(default_factory=set)
    numbers: Counter[str] = field(default_factory=Counter)
    sale_dates: set[date | None] = field(default_factory=set)
    seen: set[str] = field(default_factory=set)
    stated: set[int] = field(default_factory=set)  # ids


def keep_parcels(connection: Connection, survey: Survey, found: Sequence[Parcel]) -> Counter[str]:
    """Store a batch of a roll's parcels.

    Counts the `new`, `updated`, `unchanged` and `repeated`. Of rows with one id, the first is kept.
    """
    lock_catalog(connection)
    distinct = {one.parcel_id: one for one in reversed(found) if one.parcel_id not in survey.seen}
    survey.seen.update(distinct)
    query = select(parcels).where(parcels.c.county_id == survey.county_id, parcels.c.parcel_id.in_(distinct))
    known = {old.parcel_id: old for old in connection.execute(query)}
    fresh, changes, stale_keys, keys = [], {}, [], {}
    erased = load_erased(connection)
    for parcel in reversed(distinct.values()):
        old, newer = known.get(parcel.parcel_id), []
        survey.sale_dates.add(parcel.last_sale_date)
        if old and old.digest != UNREAD:
            if newer := survey.precedence.newer_with(old.id, old.document_id):
                _forget(parcel, erased)  # while its own owner still shows whose other columns these are
            elif survey.precedence.is_overtaken(old.document_id):
                continue
            _keep_stored(survey, parcel, old, newer)
        _forget(parcel, erased)
        row, its_keys = _row(survey, parcel)
        if old and newer:
            row["document_id"] = old.document_id
        if old is None:
            fresh.append((row, its_keys))
        elif old.digest != row["digest"]:
            changes[old.id] = row
            old_keys = parcel_keys_of(old, read_doors(old.address or ""))
            stale_keys += _key_rows(survey, {old.id: old_keys | its_keys})
            keys[old.id] = its_keys
    update_rows(connection, parcels, changes)
    new_ids = insert_rows(connection, parcels, [row for row, _ in fresh])
    keys |= {parcel: its_keys for parcel, (_, its_keys) in zip(new_ids, fresh, strict=True)}
    survey.stated.update(new_ids, (old.id for old in known.values()))
    returned = sum(old.retired and old.id in changes for old in known.values())
    if stale_keys:
        connection.execute(_FORGET_KEY, stale_keys)
    if new_keys := _key_rows(survey, keys):
        connection.execute(parcel_keys.insert(), new_keys)
    return Counter(
        new=len(fresh) + returned,
        updated=len(changes) - returned,
        unchanged=len(distinct) - len(keys),
        repeated=len(found) - len(distinct),
    )


def _forget(parcel: Parcel, erased: Erased) -> None:
    for name in erased.lost_fields(parcel):
        setattr(parcel, name, None)


def _keep_stored(survey: Survey, parcel: Parcel, old: Row[*tuple[Any, ...]], newer: list[NewerFile]) -> None:
    """Give a parcel the stored values that its roll has no columns for, or that a newer roll states.

    So a file of shapes keeps the owners, and last year's roll only fills gaps.
    """
    for columns, names in _STATED_BY:
        if columns.isdisjoint(survey.columns) or any(not columns.isdisjoint(one.fields) for one in newer):
            for name in names:
                setattr(parcel, name, getattr(old, name))
    if old.other_columns or newer:
        ours = set(survey.headers).difference(*(one.headers for one in newer))
        kept = {name: text for name, text in (old.other_columns or {}).items() if name not in ours}
        kept |= {name: text for name, text in (parcel.other_columns or {}).items() if name in ours}
        parcel.other_columns = dict(sorted(kept.items())) or None


def _row(survey: Survey, parcel: Parcel) -> tuple[Values, set[str]]:
    doors = read_doors(parcel.address or "")
    absentee = is_absentee(parcel, doors)
    lives_there = absentee is False
    survey.states[parcel.state or (parcel.mail_state if lives_there else None)] += 1
    survey.towns.add(parcel.town or (parcel.mail_town if lives_there else None))
    survey.postcodes.add(parcel.postcode or (parcel.mail_postcode if lives_there else None))
    survey.streets.update(door.street.key for door in doors)
    if doors and len(numbers := doors[0].numbers) == 2:
        survey.numbers["range" if covered(numbers) or not joined(numbers) else "hyphenated"] += 1
    values = _values_of(parcel)
    row = dict(zip(_NAMES, values, strict=True))
    text = "\0".join([f"{value:.2f}" if hasattr(value, "quantize") else str(value) for value in values])
    row["digest"] = hashlib.blake2b(text.encode(errors="replace"), digest_size=8).hexdigest()
    row["absentee"], row["company_owner"] = absentee, is_company(parcel.owner)
    row["public_body"] = is_public_body(parcel.owner, parcel.mail_name)
    row["county_id"], row["document_id"] = survey.county_id, survey.precedence.document_id
    return row, parcel_keys_of(parcel, doors)


def _key_rows(survey: Survey, keys: dict[int, set[str]]) -> list[Values]:
    county = survey.county_id
    return [{"county_id": county, "key": key, "parcel": one} for one, its in keys.items() for key in its]


def finish_roll(connection: Connection, survey: Survey, now: datetime) -> None:
    """Note what the roll shows of its county, and try again whatever had no parcel."""
    lock_catalog(connection)
    county = connection.execute(select(counties).filter_by(id=survey.county_id)).one()
    states = (state for state, _ in survey.states.most_common() if state)
    learned = {
        "state": county.state or next(states, None),
        "towns": sorted({*county.towns, *(fold(town) for town in survey.towns if town)}),
        "postcodes": sorted({*county.postcodes, *filter(None, survey.postcodes)}),
        "hyphenated": county.hyphenated or survey.numbers["hyphenated"] > survey.numbers["range"],
    }
    connection.execute(counties.update().filter_by(id=county.id).values(learned))
    # A roll that never names its state has shown it by now. 12 Main Street in another one is another house.
    elsewhere = (
        parcels.c.state.is_(None),
        parcels.c.mail_state != learned["state"],
        parcels.c.address.is_not(None),
        parcels.c.absentee.is_not(True),
    )
    if learned["state"]:
        connection.execute(
            parcels.update().filter_by(county_id=county.id).where(*elsewhere).values(absentee=True)
        )
    if streets := [{"county_id": county.id, "street": street} for street in sorted(survey.streets)]:
        connection.execute(upsert(connection, parcel_streets).on_conflict_do_nothing(), streets)
    match_again(connection, county.id, now)


def match_again(connection: Connection, county_id: int, now: datetime) -> None:
    """Queue a county's signals that have no parcel, or a retired one, to be matched again."""
    retired = select(parcels.c.id).where(parcels.c.county_id == county_id, parcels.c.retired)
    unplaced = select(signals.c.id).where(
        signals.c.state.in_(("unmatched", "review")) | signals.c.parcel.in_(retired),
        signals.c.county_id == county_id,
    )
    for batch in batches(connection.scalars(unplaced).all()):
        work.enqueue(connection, MATCH, batch, now)
    linked = property_parcels.c.parcel
    connection.execute(property_parcels.delete().where(linked.is_(None) | linked.in_(retired)))
    close_lapsed(connection, signals.c.county_id == county_id)
    work.enqueue(connection, LISTS, [ONLY], now)


def forget_survey(connection: Connection, county_id: int) -> None:
    """Clear the state, towns and streets that a county's rolls have shown.

    It is for a county with no parcel left, whose roll may have been another county's.
    """
    blank: Values = {"state": None, "towns": [], "postcodes": [], "hyphenated": False}
    connection.execute(counties.update().filter_by(id=county_id).values(blank))
    connection.execute(parcel_streets.delete().filter_by(county_id=county_id))
