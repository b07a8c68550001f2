"""A county's roll as parcels."""

from collections.abc import Iterator, Mapping
from contextlib import suppress

from doorstep.model import DoorstepError, Reject, Remedy
from doorstep.model.signal import Parcel
from doorstep.records.read.addresses import add_mailing, fullest_address, split_address, town_in
from doorstep.records.read.columns import ROLL
from doorstep.records.read.details import detail_reader, settle_columns
from doorstep.records.read.headers import bare
from doorstep.records.read.id_columns import id_parts, joined, map_parts, shaped_like_ids
from doorstep.records.read.names import one_name
from doorstep.records.read.notation import Unfit
from doorstep.records.read.sheet import NEXT_COLUMN, Sheet, Stated, Tally, identifier, open_sheet

_PERSON = ("owner_first_name", "owner_last_name")

NAME_THE_ID = Remedy(
    "Say which column holds it.",
    in_terminal="Name it with --map HEADER=parcel_id.",
    on_page="Choose its column below.",
)


def open_roll(content: bytes, name: str, corrections: Mapping[str, str]) -> Sheet:
    sheet = open_sheet(content, name, ROLL, corrections)
    settle_columns(sheet, {header for header in sheet.cells.headers if bare(header) in corrections})
    if sheet.cells.headers and not (sheet.headers_of("parcel_id") or id_parts(sheet)):
        if not (header := shaped_like_ids(sheet, corrections)):
            raise DoorstepError(
                f"No column looks like a parcel id. The headers are: {', '.join(sheet.cells.headers)[:500]}.",
                NAME_THE_ID,
            )
        sheet.columns[header] = "parcel_id"
    return sheet


def read_parcels(sheet: Sheet, *, by_address: bool = False) -> Iterator[Parcel | Reject]:
    """Read each row of a roll as a parcel or a reject.

    With `by_address`, a row that has no id goes by its address.
    """
    parts, add_details = id_parts(sheet), detail_reader(sheet)
    on_map = [] if parts else map_parts(sheet)
    sheet.tally = Tally(["address", "owner", "mail_address", "value"])
    for number, row, stated in sheet.rows():
        if parts:
            stated["parcel_id"] = joined(row, parts)
        elif on_map:
            stated["other_ids"] = NEXT_COLUMN.join((joined(row, on_map), stated.get("other_ids", "")))
        if by_address and not stated.get("parcel_id"):
            stated["parcel_id"] = (fullest_address(stated) or "").upper()
        try:
            if row.problem:
                raise Unfit(row.problem)
            parcel = _parcel(stated)
        except Unfit as fault:
            yield sheet.reject(number, row, str(fault))
        else:
            parcel.other_columns = sheet.other_cells(row)
            sheet.tally.count(number, parcel, add_details(parcel, stated))
            yield parcel


def _parcel(stated: Stated) -> Parcel:
    if not (parcel_id := identifier(stated.get("parcel_id", ""), "parcel_id")):
        raise Unfit("it has no parcel id")
    if not any(map(str.isdigit, parcel_id)):  # a total, or a road's right of way
        raise Unfit(f"its parcel id has no digit: {parcel_id!r}")
    town, state, postcode = town_in(stated)
    owner = stated.get("owner") or " ".join(stated[one] for one in _PERSON if one in stated)
    parcel = Parcel(
        parcel_id=parcel_id,
        block=stated.get("block"),
        lot=stated.get("lot"),
        address=fullest_address(stated),
        town=town or None,
        state=state,
        postcode=postcode,
        owner=one_name(owner, stated.get("second_owner")),
        previous_owner=stated.get("previous_owner"),
        mail_name=one_name(*stated["mail_name"].split(NEXT_COLUMN)) if "mail_name" in stated else None,
    )
    if "other_ids" in stated:
        others = stated["other_ids"].split(NEXT_COLUMN)
        whole = {one for one in others if 0 < len(one) <= 200 and "E+" not in one.upper()}
        parcel.other_ids = sorted(whole - {parcel_id}) or None
    split_address(parcel)
    add_mailing(parcel, stated)
    _add_position(parcel, stated)
    return parcel


def _add_position(parcel: Parcel, stated: Stated) -> None:
    """Give a parcel its row's point and boundary. Coordinates on an unnamed grid are left unknown."""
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
