"""Rightmove's BLM files, in which British agents publish their stock, as a table with plain columns."""

import re
from collections.abc import Iterator

from doorstep.extract.tables.rows import Cells, Row
from doorstep.model import DoorstepError
from doorstep.normalise import is_web_url

_SECTIONS = re.compile(r"#HEADER#(.*?)#DEFINITION#(.*?)#DATA#(.*)#END#", re.DOTALL)
_MARK = re.compile(r"(EO[FR])\s*:\s*['\"‘]?(\S)")
_TRANSACTIONS = {"1": "sale", "2": "rent"}
_PERIODS = {"0": "per week", "1": "per month", "2": "per quarter", "3": "per year", "5": "per week"}
_FURNISHED = {"0": "yes", "2": "no"}
_STATUSES = {"0": "available", **dict.fromkeys("12345", "under offer"), "6": "sold", "7": "let"}
_TYPES = {
    **dict.fromkeys((1, 2, 3, 4, 5, 6, 12, 13, 14, 15, 21, 22, 23, 24, 26, 27, 30, 43), "house"),
    **dict.fromkeys((7, 8, 10, 11, 28, 29, 44), "apartment"),
    9: "studio",
    20: "land",
    45: "parking",
}


def is_blm(start: str) -> bool:
    return start.lstrip("\ufeff \t\r\n").startswith("#HEADER#")


def blm_cells(text: str) -> Cells:
    """Read a BLM file as a table, without the adverts that it marks as unpublished."""
    text = "\n".join(line.rstrip() for line in text.splitlines())
    sections = _SECTIONS.search(text)
    if sections is None:
        raise DoorstepError(
            "This BLM file is cut short: it needs #DEFINITION#, #DATA# and #END#. "
            "Download or export it again."
        )
    marks = {"EOF": "^", "EOR": "~"} | dict(_MARK.findall(sections[1]))
    names = [name.strip().upper() for name in sections[2].partition(marks["EOR"])[0].split(marks["EOF"])]
    names = names if names[-1] else names[:-1]

    def rows() -> Iterator[Row]:
        line = text.count("\n", 0, sections.start(3)) + 1
        for record in sections[3].split(marks["EOR"]):
            cells = [cell.strip() for cell in record.split(marks["EOF"])]
            fields = dict(zip(names, cells, strict=False))
            is_whole = len(cells) >= len(names) and not any(cells[len(names) :])
            if any(cells) and not (is_whole and fields.get("PUBLISHED_FLAG") == "0"):
                problem = None if is_whole else f"its fields don't match the {len(names)} that are defined"
                start = line + record[: len(record) - len(record.lstrip())].count("\n")
                yield Row(start, list(_plain(fields).values()), problem)
            line += record.count("\n")

    return Cells(list(_plain({})), rows)


def _plain(fields: dict[str, str]) -> dict[str, str]:
    def at(*names: str) -> str:
        return next(filter(None, map(fields.get, names)), "")

    def links(kind: str) -> str:  # a bare file name is of a picture that is sent beside the file
        return " ".join(url for name, url in fields.items() if name.startswith(kind) and is_web_url(url))

    transaction, country = _TRANSACTIONS.get(at("TRANS_TYPE_ID"), ""), at("COUNTRY_CODE") or "GB"
    is_rent, kind = transaction == "rent", at("PROP_SUB_ID")
    period = _PERIODS.get(at("LET_RENT_FREQUENCY") or "1", "") if is_rent and at("PRICE") else ""
    return {
        "id": at("AGENT_REF"),
        "url": at("DETAILS_URL", "PROPERTY_URL", "URL"),
        "title": at("DISPLAY_ADDRESS"),
        "description": at("DESCRIPTION", "SUMMARY"),
        "price": f"{at('PRICE')} {period}".strip(),
        "currency": at("CURRENCY") or ("GBP" if country == "GB" else ""),
        "transaction": transaction,
        "property_type": _TYPES.get(int(kind), "") if kind.isdecimal() and len(kind) < 5 else "",
        "availability": _STATUSES.get(at("STATUS_ID"), ""),
        "bedrooms": at("BEDROOMS"),
        "bathrooms": at("BATHROOMS"),
        "address": ", ".join(filter(None, (at(f"ADDRESS_{n}") for n in range(1, 5)))),
        "postcode": f"{at('POSTCODE1')} {at('POSTCODE2')}".strip(),
        "city": at("TOWN", "TOWN_CITY"),
        "country": country,
        "furnished": _FURNISHED.get(at("LET_FURN_ID"), "") if is_rent else "",
        "deposit": at("LET_BOND") if is_rent else "",
        "available_from": at("LET_DATE_AVAILABLE")[:10] if is_rent else "",
        "listed_at": at("CREATE_DATE"),
        "photos": links("MEDIA_IMAGE"),
        "features": "; ".join(filter(None, (at(f"FEATURE{n}") for n in range(1, 11)))),
    }
