"""A parcel's id where no header names it: split over columns, or known by its shape."""

import re
from collections.abc import Mapping, Sequence

from doorstep.extract.tables import Row
from doorstep.records.read.column_values import are_ids
from doorstep.records.read.headers import bare, readings
from doorstep.records.read.sheet import Sheet

_SHAPE = re.compile(r"(?=(?:\D*\d){5})(?!.*[A-Z]{2} [A-Z]{2}|\d+\.\d+$)[\dA-Z][\dA-Z .:/_-]{5,40}")
_DATE = re.compile(r"\d\d?/\d\d?/\d{4}|(?:19|20)\d\d-\d\d-\d\d\b")
_ON_A_MAP = "map|sec(?:tion)?|block|blk|lot"
_PART = re.compile(
    rf"(?:tax)?(?:{_ON_A_MAP}|dist(?:rict)?|ward|book|sheet|plat|group|sublot|parcel|sub|qual(?:ifier)?"
    r"|boro(?:ugh)?|major|minor|square|suffix|item|split)(?:no|num|number|id)?"
)


def joined(row: Row, parts: list[int]) -> str:
    return "-".join(row.cells[at].strip() for at in parts).rstrip("-")


def id_parts(sheet: Sheet) -> list[int]:
    """The columns of an id that is split, as in map, block and lot, if only together they tell rows apart."""
    headers = sheet.cells.headers
    parts = [at for at, one in enumerate(headers) if _PART.fullmatch(bare(one))]
    parts = [at for at in parts if sheet.columns.get(headers[at]) not in ("street_type", "fraction")]
    whole = [headers.index(one) for one in sheet.headers_of("parcel_id")]
    lots = [headers.index(one) for name in ("block", "lot") for one in sheet.headers_of(name)]
    named = whole or (lots if len(lots) == 2 else [])
    if len(parts) > 1 and set(named) <= set(parts):
        together = _count(sheet, parts)
        if together > _count(sheet, named) * 1.1 and (named or together > 0.8 * len(sheet.first_rows)):
            return parts
    return [] if whole else map_parts(sheet) or named


def map_parts(sheet: Sheet) -> list[int]:
    """The columns of a parcel's map, block and lot, whatever their headers begin with."""
    last_words = (re.split(r"[\W_]+", header.lower())[-1] for header in sheet.cells.headers)
    found = {word: at for at, word in enumerate(last_words) if re.fullmatch(_ON_A_MAP, word)}
    parts = sorted(found.values())
    has_a_map = len(parts) > 1 and not found.keys() <= {"block", "blk", "lot"}
    return parts if has_a_map and _count(sheet, parts) > 0.8 * len(sheet.first_rows) else []


def _count(sheet: Sheet, parts: list[int]) -> int:
    return len({tuple(row[at] for at in parts) for row in sheet.first_rows})


def shaped_like_ids(sheet: Sheet, corrections: Mapping[str, str]) -> str | None:
    """An unused column of long codes that differ from row to row, or failing that, one called `id`."""
    free = [one for one in sheet.cells.headers if one not in sheet.columns and bare(one) not in corrections]
    vague = [
        one
        for one in free
        if any(its.words <= {"id", "number", "row", "record", "code"} for its in readings(one))
    ]
    shaped = [one for one in (*vague, *free[:3]) if _are_codes(sheet.samples[one])]
    plain = [one for one in free if bare(one) == "id" and are_ids(sheet.samples[one])]
    return next(iter(shaped or plain), None)


def _are_codes(texts: Sequence[str]) -> bool:
    codes = [text for text in texts if _SHAPE.fullmatch(text) and not _DATE.match(text)]
    return len(codes) > 0.8 * len(texts) and len(set(codes)) > 0.7 * len(codes)
