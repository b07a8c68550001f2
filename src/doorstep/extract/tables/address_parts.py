"""One address from the columns that it is split over."""

import re
from collections.abc import Mapping

from doorstep.extract.tables.text import clean
from doorstep.model.text import fold
from doorstep.normalise import Locale
from doorstep.normalise.labels import split_words

_HEADERS = {
    "street": """street, street name, road, straße, strasse, str, straat, straatnaam, rue, voie, calle,
        carrer, rua, logradouro, via, ulica, ulice, utca, gata, gate, vej, katu, tänav, gatvė, strada, sokak,
        улица, вулиця""",
    "house_number": """house number, house no, house nr, house num, street number, street no, street num,
        building number, building no, door number, door no, hausnummer, hausnr, hnr, huisnummer, huisnr,
        numéro de rue, numéro de voie, no voie, civico, numero civico, n civico, nr domu, numer domu,
        číslo domu, číslo popisné, házszám, husnummer, husnr, gatunummer, talon numero, maja number,
        kućni broj, номер дома, номер будинку""",
    "house_number_suffix": """toevoeging, huisnummertoevoeging, huisletter, hausnummerzusatz, zusatz,
        house number suffix, house number addition, number suffix""",
    "unit": """unit, unit number, unit no, apt, apt number, apt no, apartment number, apartment no,
        flat number, flat no, suite number, suite no, wohnungsnummer, wohnung nr, whg nr, puerta, porta,
        interno, nr lokalu, nr mieszkania, lägenhetsnummer, huoneiston numero, номер квартиры""",
    "address_2": "address 2, address line 2, addr 2, line 2, street 2, adresszusatz, complemento",
    "address_3": "address 3, address line 3, addr 3, line 3",
    "bare number": "number, no, nr, n, num, nummer, numero, numer",
}
PARTS = tuple(part for part in _HEADERS if part != "bare number")

_GROUP = re.compile(r"^(?:\w+\.)*(?:address|location)[._/](?=[^\d])(?!line)", re.IGNORECASE)
_DOOR = re.compile(r"(?!(?:m|ft)2$)(?:.{0,12}\d.{0,8}|[^\W\d])", re.IGNORECASE)
_NUMBER_FIRST = ("en", "fr")


def _key(header: str) -> str:
    return re.sub(r"[\W_]+", "", fold(split_words(header)))


_PART_OF = {_key(header): part for part, headers in _HEADERS.items() for header in headers.split(",")}


def find_parts(headers: list[str], samples: list[list[str]], fields: Mapping[int, str]) -> dict[int, str]:
    """Which of the columns that have no field yet belong to the address."""
    if "address" not in fields.values():
        return {}
    named = [_PART_OF.get(_key(_GROUP.sub("", header))) for header in headers]
    found: dict[int, str] = {}
    for at, (part, values) in enumerate(zip(named, samples, strict=True)):
        if part == "bare number":
            is_beside_street = "street" in named[max(at - 1, 0) : at + 2] and not _counts_rows(values)
            part = "house_number" if is_beside_street or _GROUP.match(headers[at]) else None
        if part in ("house_number", "unit") and not all(map(_DOOR.fullmatch, values[:3])):
            continue
        if part in ("street", "unit") and len(set(values)) <= min(len(values) / 4, 4):
            continue  # `road` holds "paved", and `apt` a 0 or a 1
        if part and at not in fields and part not in (*fields.values(), *found.values()):
            found[at] = part
    return found


def whole_address(address: str | None, cells: Mapping[str, str], locale: Locale) -> str | None:
    """Join an address with the parts that have columns of their own.

    `cells` are by part. A part that the address already has is not repeated.
    """
    parts = {part: text for part, cell in cells.items() if (text := " ".join(clean(cell).split()))}
    lines = [address] if address else []
    if (street := parts.get("street")) and not _has(address or "", street):
        lines.insert(0, street)
    if not lines:
        return None
    number = _door(parts.get("house_number", ""))
    if number and not _has(lines[0], number):
        if suffix := _door(parts.get("house_number_suffix", "")):
            number += suffix if len(suffix) == 1 and suffix.isalpha() else f"-{suffix}"
        lines[0] = f"{number} {lines[0]}" if locale.language in _NUMBER_FIRST else f"{lines[0]} {number}"
    if unit := _door(parts.get("unit", "")):
        unit = unit if re.match(r"#|[^\W\d]{3}", unit) else f"unit {unit}"
    for line in (unit, parts.get("address_2"), parts.get("address_3")):
        if line and not _has(", ".join(lines), line):
            lines.append(line)
    return ", ".join(lines)


def _door(text: str) -> str:
    """A house or unit number without the `.0` that pandas adds. Empty for the `0` that forms put in a gap."""
    text = text.removesuffix(".0")
    return "" if text == "0" else text


def _has(text: str, part: str) -> bool:
    return bool(re.search(rf"(?<!\w){re.escape(fold(part))}(?!\w)", fold(text)))


def _counts_rows(values: list[str]) -> bool:
    return values[:3] == ["1", "2", "3"][: len(values)]
