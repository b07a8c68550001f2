"""Which column holds what. A header's words suggest fields, and its first cells choose among them."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache

from doorstep.model import UsageError
from doorstep.records.read.address_columns import MAIL_FIELDS, address_fields
from doorstep.records.read.column_values import (
    Samples,
    are_addresses,
    are_ids,
    are_owners,
    are_uses,
    holds,
    merit,
    weight,
)
from doorstep.records.read.fields import THIRD_PARTIES, Group, Suggestion, suggestions, wordings
from doorstep.records.read.headers import bare, is_nameless, readings

Fields = Collection[str]

IGNORE = "ignore"
ROLES = (
    *("plaintiff", "defendant", "debtor", "creditor", "decedent"),
    *("attorney", "buyer", "grantor", "grantee"),
)
_PLACE = (*wordings("place"), *wordings("address"), *MAIL_FIELDS)
ROLL: Fields = (*_PLACE, "other_ids", "land_use_code", *wordings("roll"))
SIGNALS: Fields = (*_PLACE, *wordings("signals"))
_SEVERAL = {"mail_name": 3, "land_use": 6, "closed": 3}  # how many columns such a field may have
_ELSEWHERE = {*THIRD_PARTIES, "mail", "bill", "owner", "taxpayer", "grantee"} - {"legal"}
_SURE = 2.5  # the strength from which a header is believed


def map_columns(samples: Samples, fields: Fields, corrections: Mapping[str, str]) -> dict[str, str]:
    """The field of each header that has one."""
    group: Group = "roll" if "value" in fields else "signals"
    given = {header: corrections[bare(header)] for header in samples if bare(header) in corrections}
    names = _without_table_name(list(samples))
    likeliest = {header: _likeliest(names[header], samples[header], group) for header in samples}
    found = given | address_fields(samples, likeliest, given, is_roll=group == "roll")
    rivals = defaultdict(list)
    for header, one in likeliest.items():
        if one and header not in found and one.field not in wordings("address"):
            rivals[one.field].append((header, one.strength))
    for field, its in rivals.items():
        ranked = _ranked(field, its, samples)
        room = _SEVERAL.get(field, 1) if field not in given.values() or field == "mail_name" else 0
        found |= dict.fromkeys(ranked[:room], field)
        if field == "parcel_id" and group == "roll":
            found |= {header: "other_ids" for header in ranked[room:] if are_ids(samples[header])}
    for header, field in _by_their_cells(samples, found, group).items():
        if field not in given.values():
            found = {one: its for one, its in found.items() if its != field or any(samples[one])}
            found[header] = field
    return {header: found[header] for header in samples if found.get(header, IGNORE) != IGNORE}


def _by_their_cells(samples: Samples, found: dict[str, str], group: Group) -> dict[str, str]:
    """Give each field that no header names to the first unused column whose cells can only be that."""
    free = [one for one in samples if one not in found and readings(one)[0].words.isdisjoint(_ELSEWHERE)]
    guesses = {
        "address": (one for one in free if "street" not in found.values() and are_addresses(samples[one])),
        "owner": (one for one in free if is_nameless(one) and are_owners(samples[one])),
        "land_use": (one for one in free if group == "roll" and are_uses(samples[one])),
    }
    told = {field for one, field in found.items() if (are_uses if field == "land_use" else any)(samples[one])}
    return {
        header: field for field in guesses if field not in told and (header := next(guesses[field], None))
    }


def _without_table_name(headers: list[str]) -> dict[str, str]:
    """Each header without the tag that a database put before many of them, as in `GISDATA_OWNER`."""
    tags = {header: tag[0] if (tag := re.match(r"[^\W_]+[\W_]+(?=\w)", header)) else "" for header in headers}
    common = (tag for tag, count in Counter(tags.values()).items() if count >= max(4, len(headers) / 8))
    unknown = {tag for tag in common if readings(tag)[0].doubt > 0.3 and not _is_known(tag)}
    return {header: header.removeprefix(tag) if tag in unknown else header for header, tag in tags.items()}


def _likeliest(header: str, texts: Sequence[str], group: Group) -> Suggestion | None:
    tried = set()
    for one in _suggestions(header, group):
        if one.field not in tried and holds(one.field, texts, is_sure=one.strength >= _SURE):
            return one
        tried.add(one.field)
    return None


def _suggestions(header: str, group: Group) -> list[Suggestion]:
    groups: tuple[Group, ...] = ("place", "address", group)
    return sorted((one for its in groups for one in suggestions(header, its)), key=lambda one: -one.strength)


def _ranked(field: str, rivals: list[tuple[str, float]], samples: Samples) -> list[str]:
    most = max(weight(field, samples[header]) for header, _ in rivals)
    points = {header: strength + merit(field, samples[header], most) for header, strength in rivals}
    return sorted(points, key=lambda header: -points[header])


def read_corrections(pairs: Sequence[str], fields: Fields) -> dict[str, str]:
    corrections = {}
    for pair in pairs:
        header, _, field = pair.rpartition("=")
        field = field.strip().lower()
        if not bare(header) or field not in (*fields, IGNORE):
            raise UsageError(
                f"Write a correction as HEADER=FIELD, where FIELD is {', '.join(fields)} or {IGNORE}."
            )
        corrections[bare(header)] = field
    return corrections


def count_known(headers: list[str]) -> int:
    return sum(map(_is_known, headers))


@lru_cache(maxsize=4096)
def _is_known(header: str) -> bool:
    """Whether a text is the header of a known field, and not a cell such as `12 STATE ST`."""
    if len(header) > 60 or not header[:1].isalpha():
        return False
    found = (*_suggestions(header, "roll")[:1], *_suggestions(header, "signals")[:1])
    return any(one.strength >= 2 for one in found)
