"""Which columns are the property's address, and which are where its owner's post goes."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise

from doorstep.records.read import column_values as values
from doorstep.records.read.column_values import Samples
from doorstep.records.read.fields import SIDES, THIRD_PARTIES, Suggestion, wordings
from doorstep.records.read.headers import is_nameless, readings

MAIL_FIELDS = ("mail_address", "mail_street", "mail_town", "mail_state", "mail_postcode")

_LAST = ("town", "state", "postcode")
_HEADS = ("address", "street")
_ADDRESSEES = [side for side in dict.fromkeys(SIDES.values()) if side != "site"]
_GIVEN = 100  # the strength of what a person has said
_UNNAMED = "unnamed"  # the owner's, although its header doesn't say so


@dataclass
class _Part:
    at: int
    header: str
    field: str  # as the property's would be called
    side: str | None
    strength: float


def address_fields(
    samples: Samples, likeliest: Mapping[str, Suggestion | None], given: Mapping[str, str], *, is_roll: bool
) -> dict[str, str]:
    parts = _parts(samples, likeliest, given)
    owners = [at for at, one in enumerate(likeliest.values()) if one and one.field.endswith("owner")]
    runs = _runs([one for one in parts if not one.side], samples)
    _place_addresses([run for run in runs if run[0].field not in _LAST], parts, samples, owners, is_roll)
    for run in (run for run in runs if not run[0].side):
        _place_towns(run, parts, samples, is_roll)
    found = _site([one for one in parts if one.side == "site"], samples)
    found |= _mailing([one for one in parts if one.side != "site"], samples, given)
    return {header: field for header, field in found.items() if header not in given}


def _parts(
    samples: Samples, likeliest: Mapping[str, Suggestion | None], given: Mapping[str, str]
) -> list[_Part]:
    parts: list[_Part] = []
    headers = list(samples)
    for at, (header, one) in enumerate(likeliest.items()):
        before = parts[-1].field if parts and parts[-1].at == at - 1 else None
        if header in given:
            if (field := given[header].removeprefix("mail_")) in wordings("address"):
                its_side = one.side if one and one.side in _ADDRESSEES else _UNNAMED
                parts.append(_Part(at, header, field, "site" if field == given[header] else its_side, _GIVEN))
        elif one and one.field in wordings("address"):
            is_a_line = one.field == "address" and before in ("address", *_LAST)
            field = (is_a_line and values.last_part(samples[header], [])) or one.field
            may_extend = field == "postcode" and (before == field or header.endswith("4"))
            if not (may_extend and values.are_extensions(samples[header])):
                parts.append(_Part(at, header, field, one.side, one.strength + bool(one.side)))
        elif not one and (words := readings(header)[0].words).isdisjoint(THIRD_PARTIES):
            side = next((SIDES[word] for word in SIDES if word in words), None)
            if guess := _by_its_cells(headers[at : at + 4], before, side, samples, likeliest):
                parts.append(_Part(at, header, guess, side, 0))
    return [one for one in parts if not _is_astray(one, parts)]


def _by_its_cells(
    headers: list[str],
    before: str | None,
    side: str | None,
    samples: Samples,
    likeliest: Mapping[str, Suggestion | None],
) -> str | None:
    """What the first of these columns is, by its cells and its neighbours, where its header fails."""
    texts, following = samples[headers[0]], [samples[header] for header in headers[1:]]
    if values.are_addresses(texts):
        ends = (
            values.parts_within(one) or values.last_part(one, ()) == "state" for one in (texts, *following)
        )
        return "address" if is_nameless(headers[0]) or side in _ADDRESSEES or any(ends) else None
    after, its_cells = (likeliest[headers[1]], following[0]) if following else (None, ())
    if after and after.field in ("direction", "street") and before != "house_number":
        is_a_number = is_nameless(headers[0]) and values.are_house_numbers(texts)
        return "house_number" if is_a_number and not values.are_street_lines(its_cells) else None
    if before == "address" and values.parts_within(texts):
        return "address"
    last = values.last_part(texts, its_cells) if before else None
    fits = {"town": values.last_part(its_cells, ()) == "state", "postcode": before in ("town", "state")}
    return last if last and fits.get(last, True) else None


def _is_astray(one: _Part, parts: list[_Part]) -> bool:
    """Whether a column is a doubtful piece of an address, with no other piece beside it."""
    is_doubtful = one.field not in (*_HEADS, *_LAST) and one.strength - bool(one.side) <= 3
    return is_doubtful and not any(0 < abs(one.at - other.at) <= 2 for other in parts)


def _runs(parts: list[_Part], samples: Samples) -> list[list[_Part]]:
    """Group the neighbouring columns that make one address."""
    runs = [parts[:1]] if parts else []
    for before, one in pairwise(parts):
        fields = [part.field for part in runs[-1]]
        if one.field in _LAST:  # `Address 4` may hold a town too
            is_new = one.field in fields and "address" not in fields[-1:]
        elif one.field == "address":
            lines = [samples[part.header] for part in runs[-1] if part.field == "address"]
            is_new = fields[-1] != "address" or any(
                values.are_rivals(it, samples[one.header]) for it in lines
            )
        else:
            is_new = fields[-1] in _LAST or one.field in fields or fields[1:][-1:] == ["address"]
        if is_new or one.at - before.at > 2:
            runs.append([])
        runs[-1].append(one)
    return runs


def _place_addresses(
    runs: list[list[_Part]], parts: list[_Part], samples: Samples, owners: list[int], is_roll: bool
) -> None:
    """Mark each unlabelled run of address columns as the property's or the owner's.

    It is the owner's if its addresses lie far and wide, or if the property has another.
    """

    def signs(run: list[_Part]) -> float:
        lines = [samples[one.header] for one in run if one.field in _HEADS]
        is_far = any(map(values.has_boxes, lines)) or any(values.scatters(samples[one.header]) for one in run)
        follows_owner = any(0 < run[0].at - at <= 2 for at in owners)
        return 4 * is_far + follows_owner + (len(lines) > 1) + any(one.field == "state" for one in run) / 2

    has_mailing = any(one.field in _HEADS and one.side in _ADDRESSEES for one in parts)
    for run in sorted(runs, key=lambda run: (signs(run), run[0].at), reverse=True):
        heads = [one for one in run if one.field in _HEADS]
        others = [
            one for one in parts if one.field in _HEADS and one not in run and one.side in (None, "site")
        ]
        others = [one for one in others if values.has_streets(samples[one.header])]
        if signs(run) >= 4 and heads:
            is_mailing = is_roll or bool(others)
        elif has_mailing or not others or not any(one.field == "address" for one in heads):
            is_mailing = False
        else:
            is_same = any(values.agree(samples[a.header], samples[b.header]) for a in heads for b in others)
            is_named = any(one.side and one.field == "address" for one in others)
            is_few = values.is_few(samples[run[0].header])  # so every owner may live there
            is_mailing = (is_named and (is_few or not is_same)) or (signs(run) > 0 and not is_same)
        has_mailing |= is_mailing
        for one in run:
            one.side = _UNNAMED if is_mailing else "site"
    for one in (one for run in runs for one in run if one.side == "site" and one.field in _LAST):
        if is_roll and values.scatters(samples[one.header]):
            one.side = _UNNAMED


def _place_towns(run: list[_Part], parts: list[_Part], samples: Samples, is_roll: bool) -> None:
    """Mark a run of only town, state and ZIP columns as the property's or the owner's.

    It goes with the address before it, if that lacks them.
    """
    before = next((one for one in reversed(parts) if one.at < run[0].at and one.side), None)
    mailing = [one for one in parts if one.side not in (None, "site")]
    is_far = any(values.scatters(samples[one.header]) for one in run) and (is_roll or mailing)
    follows_mailing = before in mailing and before and run[0].at - before.at <= 2
    for one in run:
        texts = samples[one.header]
        twins = [samples[its.header] for its in mailing if its.field == one.field]
        is_said = twins or any(one.field in values.parts_within(samples[its.header]) for its in mailing)
        is_again = one.field != "state" and any(values.agree(texts, its) for its in twins)
        is_its = (follows_mailing and not is_said) or (
            is_again and before in mailing and values.is_few(texts)
        )
        one.side = _UNNAMED if is_far or is_its else "site"


def _best(parts: list[_Part], samples: Samples) -> _Part:
    most = max(values.weight(one.field, samples[one.header]) for one in parts)

    def points(one: _Part) -> float:
        return one.strength + values.merit(one.field, samples[one.header], most)

    return max(parts, key=points)


def _site(parts: list[_Part], samples: Samples) -> dict[str, str]:
    for one in (one for one in parts if one.field == "address" and one.strength < _GIVEN):
        texts = samples[one.header]
        if values.parts_within(texts) and not values.are_street_lines(texts):
            one.field = "town"
    fields = dict.fromkeys(one.field for one in parts)
    return {_best([one for one in parts if one.field == field], samples).header: field for field in fields}


def _mailing(parts: list[_Part], samples: Samples, given: Mapping[str, str]) -> dict[str, str]:
    """Choose the columns of one mailing address, and return the field of each.

    An owner's address and a billing address are two addresses, and not two lines of one.
    """
    heads = [one for one in parts if one.field in _HEADS and values.has_streets(samples[one.header])]
    most = max((values.weight("address", samples[one.header]) for one in heads), default=0)
    full = [one for one in heads if values.weight("address", samples[one.header]) >= most / 2]
    sides = {one.side for one in [one for one in full if one.header in given] or full}
    side = next((one for one in (*_ADDRESSEES, _UNNAMED) if one in sides), None)
    rivals = {one.side for one in heads} - {side, _UNNAMED}
    kept = [one for one in parts if side in (None, one.side) or one.field in _LAST]
    kept = [one for one in kept if side is None or one.side not in rivals]
    found = {}
    for field in _LAST:
        its = [one for one in kept if one.field == field]
        if its := [one for one in its if one.side == side] or its:
            found[_best(its, samples).header] = f"mail_{field}"
    has_number = any(one.field == "house_number" for one in kept)
    lines: list[_Part] = []
    for one in (one for one in kept if one.field == "address" or (one.field == "street" and not has_number)):
        if not any(values.repeats(samples[one.header], samples[line.header]) for line in lines):
            lines.append(one)
    is_whole = any(values.are_street_lines(samples[one.header]) and one in full for one in lines)
    pieces = [one for one in kept if one.field not in (*_LAST, "address") and one not in lines]
    pieces = [one for one in pieces if one.field == "unit" or (has_number and not is_whole)]
    found |= {one.header: "mail_street" for one in pieces}
    return found | {one.header: "mail_address" for one in lines}
