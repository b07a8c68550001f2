"""From a record and its candidates to a verdict. Writes nothing."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import lru_cache
from itertools import chain
from typing import Any, Literal, NamedTuple

from doorstep.model.signal import OR
from doorstep.model.text import fold
from doorstep.places.address.doors import Door, read_doors
from doorstep.places.address.postcodes import read_ending
from doorstep.records.match import parcel_ids
from doorstep.records.match.evidence import (
    Evidence,
    compare_doors,
    compare_owners,
    compare_postcodes,
    name_words,
    towns_meant,
    weight,
)

MOST_CANDIDATES = 5
WORTH_A_LOOK = 0.2  # how probable it must be that one of the candidates is right


class County(NamedTuple):
    id: int
    state: str | None
    towns: frozenset[str]
    postcodes: frozenset[str]
    hyphenated: bool
    streets: frozenset[str] = frozenset()


class Candidate(NamedTuple):
    id: int
    parcel_id: str
    block: str | None
    lot: str | None
    address: str | None
    town: str | None
    postcode: str | None
    owner: str | None
    previous_owner: str | None
    absentee: bool | None
    mail_postcode: str | None
    building_value: Decimal | None
    other_ids: Sequence[str] | None = None


class Sought(NamedTuple):
    """What a record says about where it is."""

    parcel_id: str | None
    doors: list[Door]
    towns: list[str]
    postcode: str | None
    owner_words: set[str]
    is_one_of: bool  # its doors are alternatives, among which only its id can choose


@dataclass(frozen=True)
class ParcelMatch:
    state: Literal["matched", "review", "unmatched", "dismissed"]
    parcel: int | None = None
    confidence: float | None = None
    reason: str | None = None
    evidence: list[dict[str, Any]] = field(default_factory=list)


def sought(
    parcel_id: str | None, address: str | None, town: str | None, postcode: str | None, owners: Iterable[str]
) -> Sought:
    choices = (address or "").split(OR)
    doors = [read_doors(one) for one in choices]
    its_town = shared(its[0].town if its else None for its in doors)
    postcode = shared(read_ending(one).postcode for one in choices) or postcode
    towns = [name for name in (town, its_town) if name]
    return Sought(parcel_id, list(chain(*doors)), towns, postcode, name_words(owners), len(choices) > 1)


def shared(parts: Iterable[str | None]) -> str | None:
    """The town or ZIP code that all of a signal's alternative addresses have, or None if they differ."""
    distinct = set(parts)
    return distinct.pop() if len(distinct) == 1 else None


def decide(record: Sought, candidates: Iterable[Candidate], county: County, least: float) -> ParcelMatch:
    """Choose a record's parcel among the candidates, or leave it for review or unmatched.

    The candidates share the probability with each other, and with the parcel not being in the roll.
    """
    judged = [(weight(found), one, found) for one in candidates if (found := _judge(record, one, county))]
    by_id = [entry for entry in judged if "parcel id" in entry[2] and entry[0] > 0]
    if parcel_ids.is_block_and_lot(record.parcel_id or "") and not any(
        _on_its_street(record, one[1]) for one in by_id
    ):
        by_id = []  # they may be a subdivision's, so the address has its say
    if any(door.numbers for door in record.doors):  # another office's number may equal a lesser id by chance
        judged = [entry for entry in judged if not _is_by_chance(record.parcel_id or "", *entry[1:])]
        by_id = [entry for entry in by_id if entry in judged]
    ranked = sorted(by_id or judged, key=lambda entry: (-entry[0], entry[1].id))
    total = 1 + sum(math.exp(entry[0]) for entry in ranked)
    evidence: list[dict[str, Any]] = [
        {"id": one.id, "parcel_id": one.parcel_id, "address": one.address, "fields": fields}
        | {"probability": round(math.exp(points) / total, 4)}
        for points, one, fields in ranked[:MOST_CANDIDATES]
    ]
    is_a_guess = bool(ranked) and record.is_one_of and "parcel id" not in ranked[0][2]
    if ranked and evidence[0]["probability"] >= least and not is_a_guess:
        return ParcelMatch("matched", ranked[0][1].id, evidence[0]["probability"], evidence=evidence)
    if 1 - 1 / total < WORTH_A_LOOK:
        return ParcelMatch("unmatched", reason=_why_none(record), evidence=evidence)
    is_close = len(ranked) > 1 and ranked[0][0] - ranked[1][0] < 2
    reason = "more than one parcel fits" if is_close else "the best parcel is not a sure match"
    return ParcelMatch("review", reason=reason, evidence=evidence)


def _is_by_chance(stated: str, parcel: Candidate, evidence: Evidence) -> bool:
    is_short = stated.isdigit() and len(stated.lstrip("0")) < 8
    is_elsewhere = bool(parcel.address) and "number" not in evidence
    return evidence.get("parcel id") == "another of its ids" and is_short and is_elsewhere


def _on_its_street(record: Sought, parcel: Candidate) -> bool:
    streets = {door.street.name for door in record.doors}
    return any(door.street.name in streets for door in _doors(parcel.address or ""))


def _judge(record: Sought, parcel: Candidate, county: County) -> Evidence | None:
    compared = (
        _compare(ours, theirs, county) for theirs in _doors(parcel.address or "") for ours in record.doors
    )
    evidence = max(filter(None, compared), key=weight, default={})
    if parcel.building_value == 0 and evidence and record.doors[0].numbers:
        evidence["building"] = "none"  # a side yard often has the address of its house
    if record.parcel_id and (verdict := _compare_ids(record.parcel_id, parcel)):
        evidence = {"parcel id": verdict} | (evidence if weight(evidence) > 0 else {})
    if not evidence:
        return None
    # An owner who lives there shows its ZIP code, where the roll doesn't.
    postcode = parcel.postcode or (parcel.mail_postcode if parcel.absentee is False else None)
    if record.postcode and postcode:
        evidence["ZIP"] = compare_postcodes(record.postcode, postcode)
    meant = next(filter(None, (towns_meant(name, county.towns) for name in record.towns)), None)
    if meant and parcel.town:
        if fold(parcel.town) in meant:
            evidence["town"] = "same"
        elif evidence.get("ZIP") != "same":  # a post town is often not the municipality
            evidence["town"] = "different"
    owners = (parcel.owner, parcel.previous_owner)
    if record.owner_words and (verdict := compare_owners(record.owner_words, owners)):
        evidence["owner"] = verdict
    return evidence


def _compare(ours: Door, theirs: Door, county: County) -> Evidence | None:
    evidence = compare_doors(ours, theirs, hyphenated=county.hyphenated)
    if (
        evidence
        and (evidence["street"] != "same" or "type" in evidence)
        and ours.street.key in county.streets
    ):
        evidence["written street"] = "another in the roll"
    return evidence


def _compare_ids(stated: str, parcel: Candidate) -> str | None:
    if stated == parcel.parcel_id:
        return "same spelling"
    is_its_lot = (
        parcel.block
        and parcel.lot
        and parcel_ids.same_lot(stated, parcel.parcel_id, parcel.block, parcel.lot)
    )
    if is_its_lot or parcel_ids.same_id(stated, parcel.parcel_id):
        return "same block and lot" if parcel_ids.is_block_and_lot(stated) else "same"
    return (
        "another of its ids"
        if any(parcel_ids.same_id(stated, one) for one in parcel.other_ids or ())
        else None
    )


_doors = lru_cache(maxsize=20_000)(read_doors)


def _why_none(record: Sought) -> str:
    has_number = any(door.numbers for door in record.doors)
    if record.parcel_id:
        return f"no parcel in the roll has this id{' or this address' if has_number else ''}"
    if not record.doors:
        return "it names no street and no parcel id"
    return "no parcel in the roll has this address" if has_number else "its address has no house number"
