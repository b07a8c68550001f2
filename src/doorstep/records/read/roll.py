"""A county's roll as parcels."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from itertools import islice

from doorstep.extract.tables.text import clean
from doorstep.model import DoorstepError, Reject
from doorstep.model.signal import PARCEL_DETAILS, Parcel
from doorstep.places.address.doors import read_doors
from doorstep.places.address.postcodes import read_ending, read_town, state_code, zip_code
from doorstep.records.read.columns import ROLL
from doorstep.records.read.details import read_detail
from doorstep.records.read.headers import bare
from doorstep.records.read.sheet import (
    LONGEST_CELL,
    NEXT_COLUMN,
    SAMPLE,
    Sheet,
    Stated,
    Tally,
    Unfit,
    fullest_address,
    identifier,
    money,
    open_sheet,
)

_JOINING = re.compile(r"^(?:AND|&) | (?:AND|&)$", re.I)
_ID_SHAPE = re.compile(r"(?=(?:\D*\d){5})[\dA-Z][\dA-Z .:/-]{5,30}")
_ID_PART = re.compile(
    r"(?:tax)?(?:dist(?:rict)?|ward|book|map|sheet|sec(?:tion)?|plat|group|block|blk|(?:sub)?lot|parcel|sub"
    r"|qual(?:ifier)?)(?:no|num|number)?"
)


def open_roll(content: bytes, name: str, corrections: Mapping[str, str]) -> Sheet:
    sheet = open_sheet(content, name, ROLL, corrections)
    if sheet.cells.headers and "parcel_id" not in sheet.columns.values():
        shaped = (header for header in sheet.unused(corrections)[:3] if _are_ids(sheet.samples[header]))
        has_lots = {"block", "lot"} <= set(sheet.columns.values())
        if not has_lots and (header := next(shaped, None)):
            sheet.columns[header] = "parcel_id"
        elif not has_lots and not _id_parts(sheet):
            raise DoorstepError(
                f"No column looks like a parcel id. Name it with --map HEADER=parcel_id. "
                f"The headers are: {', '.join(sheet.cells.headers)[:500]}"
            )
    return sheet


def _id_parts(sheet: Sheet) -> list[int]:
    """The columns of an id that is split, as in map, block and lot, if only together they tell rows apart."""
    headers = sheet.cells.headers
    parts = [at for at, header in enumerate(headers) if _ID_PART.fullmatch(bare(header))]
    place = {field: headers.index(header) for header, field in sheet.columns.items()}
    named = (
        [place["parcel_id"]]
        if "parcel_id" in place
        else [place[one] for one in ("block", "lot") if one in place]
    )
    if len(parts) < 2 or not set(named) <= set(parts):
        return []
    first = [row.cells for row in islice(sheet.cells.rows(), SAMPLE)]
    together, alone = (len({tuple(row[at] for at in some) for row in first}) for some in (parts, named))
    return parts if together > alone * 1.1 else []


def _are_ids(texts: Sequence[str]) -> bool:
    return bool(texts) and len(set(texts)) == len(texts) and all(map(_ID_SHAPE.fullmatch, texts))


def read_parcels(sheet: Sheet, *, by_address: bool = False) -> Iterator[Parcel | Reject]:
    """With `by_address`, a row that has no id goes by its address."""
    has_ids = "parcel_id" in sheet.columns.values()
    parts = _id_parts(sheet)
    sheet.tally = Tally(["address", "owner", "mail_address", "value"])
    others = sorted(
        (header, at)
        for at, header in enumerate(sheet.cells.headers)
        if sheet.columns.get(header) in (None, "land_use", "delinquency")
    )
    for number, row, stated in sheet.rows():
        if parts:
            stated["parcel_id"] = "-".join(row.cells[at].strip() for at in parts).rstrip("-")
        elif not has_ids and "block" in stated and "lot" in stated:
            stated["parcel_id"] = f"{stated['block']}-{stated['lot']}"
        if by_address and not stated.get("parcel_id"):
            stated["parcel_id"] = (fullest_address(stated) or "").upper()
        try:
            if row.problem:
                raise Unfit(row.problem)
            unread: dict[str, str] = {}
            parcel = _parcel(stated, unread)
            sheet.tally.count(number, parcel, unread)
            parcel.other_columns = {
                header: text for header, at in others if (text := clean(row.cells[at])[:LONGEST_CELL])
            } or None
            yield parcel
        except Unfit as fault:
            yield sheet.reject(number, row, str(fault))


def _parcel(stated: Stated, unread: dict[str, str]) -> Parcel:
    if not (parcel_id := identifier(stated, "parcel_id")):
        raise Unfit("it has no parcel id")
    if not any(map(str.isdigit, parcel_id)):  # a total, or a road's right of way
        raise Unfit(f"its parcel id has no digit: {parcel_id!r}")
    town, state, postcode = read_town(stated.get("town", ""))
    parcel = Parcel(
        parcel_id=parcel_id,
        block=stated.get("block"),
        lot=stated.get("lot"),
        address=fullest_address(stated),
        town=town or None,
        state=state_code(stated.get("state", "")) or state,
        postcode=zip_code(stated.get("postcode", "")) or postcode,
        owner=_names(stated.get("owner"), stated.get("second_owner")),
        previous_owner=stated.get("previous_owner"),
        mail_name=_names(*stated.get("mail_name", "").split(NEXT_COLUMN)),
        value=_value(stated, "value", unread),
        land_value=_value(stated, "land_value", unread),
        building_value=_value(stated, "building_value", unread),
    )
    if parcel.value is None and parcel.land_value is not None and parcel.building_value is not None:
        parcel.value = parcel.land_value + parcel.building_value
    parcel.value = parcel.value or None  # a roll writes 0 for what it hasn't valued
    for name in PARCEL_DETAILS.keys() & stated.keys():
        try:
            setattr(parcel, name, read_detail(stated, name))
        except Unfit as fault:
            unread[name] = str(fault)
    _split_address(parcel)
    _add_mailing(parcel, stated)
    _add_position(parcel, stated)
    return parcel


def _split_address(parcel: Parcel) -> None:
    """Move a town, state and ZIP code from the end of the address to their own fields."""
    if not parcel.address:
        return
    before, state, postcode = read_ending(parcel.address)
    if not (state or postcode or (parcel.postcode and not parcel.town)):
        return
    line, comma, town = before.rpartition(", ")
    if not comma or any(map(str.isdigit, town)):
        line, town = _without_town(before)
    words = town.lower().split()
    if not line or (words and (words[0] in ("to", "and") or words[-1] in ("st", "ave", "rd") or "&" in line)):
        line, town = before, ""  # a corner, or a stretch of road
    if state or (postcode and (town or "," in parcel.address)):
        parcel.address = line or None
        parcel.state, parcel.postcode = parcel.state or state, parcel.postcode or postcode
    parcel.town = parcel.town or town or None


def _value(stated: Stated, field: str, unread: dict[str, str]) -> Decimal | None:
    """A parcel whose value is `EXEMPT` is still a parcel."""
    try:
        return money(stated, field)
    except Unfit as fault:
        unread[field] = str(fault)
        return None


def _names(*lines: str | None) -> str | None:
    """A roll breaks `ADA AND BRAM` after the AND. One that gives only the first line leaves it dangling."""
    names = filter(None, (_JOINING.sub("", line or "") for line in lines))
    return re.sub(r" & (?=C/O|%|ATTN)", " ", " & ".join(dict.fromkeys(names)), flags=re.I) or None


def _add_mailing(parcel: Parcel, stated: Stated) -> None:
    written = re.sub(r"^(\d+[A-Z]?)\n", r"\1 ", stated.get("mail_address", ""))  # its number has a column
    lines = list(dict.fromkeys(filter(None, re.split("\n|, ", written))))
    town, state, postcode = read_town(stated.get("mail_town", ""))
    before, its_state, its_postcode = read_town(", ".join(lines))
    if its_state or its_postcode:
        lines, state, postcode = before.split(", "), state or its_state, postcode or its_postcode
        if len(lines) > 1 and not any(map(str.isdigit, lines[-1])):
            town = lines.pop()
        elif not town:
            lines[-1], town = _without_town(lines[-1])
    parcel.mail_address, parcel.mail_town = ", ".join(lines) or None, town or None
    parcel.mail_state = state_code(stated.get("mail_state", "")) or state
    code = stated.get("mail_postcode", "")
    parcel.mail_postcode = zip_code(code) or (code if code.strip("0") else None) or postcode


def _without_town(line: str) -> tuple[str, str]:
    """`12 ELM ST OAK PARK` or `PO BOX 4 OAK PARK`, with no comma."""
    if not any(map(str.isdigit, line)):
        return "", line
    box = re.search(r"BOX \d+ (\D+)$", line, re.I)
    town = box[1] if box else next((door.town for door in read_doors(line)), "")
    is_last = town and line.lower().endswith(f" {town.lower()}")
    return (line[: -len(town) - 1], line[-len(town) :]) if is_last else (line, "")


def _add_position(parcel: Parcel, stated: Stated) -> None:
    """Coordinates on a grid that the file doesn't name are left unknown."""
    point = boundary = None
    if text := stated.get("geometry"):
        import shapely

        read = shapely.from_geojson if text.startswith("{") else shapely.from_wkt
        shape = read(text, on_invalid="ignore")
        if shape is not None and not shape.is_empty:
            inside = shape.representative_point()
            point, boundary = (inside.y, inside.x), shapely.to_geojson(shape) if shape.area else None
    elif "latitude" in stated and "longitude" in stated:
        with suppress(ValueError):
            point = _degrees(stated["latitude"]), _degrees(stated["longitude"])
    if point and any(point) and abs(point[0]) <= 90 and abs(point[1]) <= 180:
        (parcel.latitude, parcel.longitude), parcel.boundary = point, boundary


def _degrees(text: str) -> float:
    return float(text.replace(",", ".").replace("−", "-"))
