"""Which column holds what, told from the headers that counties use."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache

from doorstep.model import UsageError

Fields = Mapping[str, Sequence[str]]  # each field's patterns, the best first
IGNORE = "ignore"

_COUNT = "(?:no|num|nbr|number)"
_NO = f"(?:id|{_COUNT})"
_SITE = "(?:situs|site|sit|property|prop|parcel|par|physical|phy|location|loc|premises?|subject|violation)"
_MAIL = "(?:mailing|mail|mlg|ml|m|owners?|own|ownr|taxpayer|billing|bill)(?:mailing|mail|to)?\\d?"
_ADDRESS = "(?:full|street|st)?(?:address|addr|add|adr)(?:es)?(?:line|full)?"
_TOWN = "(?:city|town|cty)(?:name)?"
_ZIP = "(?:zip|postal|post)(?:code|cd)?5?"
_WORTH = "(?:value|val|valuation|amt)"
_TOTAL = "(?:total|totl|tot|ttl)"
_BUILDING = "(?:building|bldg|improvements?|impr?v?)"

_PLACE: Fields = {
    "parcel_id": (
        f"(?:tax)?(?:parcel|parc|par|prcl|pcl){_NO}*|(?:apn|pin|bbl|sbl|ssl|gpin|ain|tms|strap|folio){_NO}?\\d*",
        f"(?:assessors?)parcel{_NO}|(?:tax|taxmap|map|taxlot|opa|roll|schedule){_NO}|printkey|taxkey|blocklot",
        f"(?:tax|opa|parcel)?(?:account|acct){_NO}?|(?:property|prop){_NO}|pid",
    ),
    "block": (f"(?:tax)?(?:block|blk){_NO}?",),
    "lot": (f"(?:tax)?lot{_NO}?",),
    "address": (
        f"{_SITE}{_ADDRESS}1?|{_SITE}(?:location|loc)|situs|premises",
        f"{_ADDRESS}1?|location|property",
    ),
    "house_number": (f"{_SITE}?(?:house|street|st|str|addr|address|hse){_COUNT}|(?:situs|site|loc){_COUNT}",),
    "direction": (f"{_SITE}?(?:street|st|str)?(?:pre)?(?:direction|dir)(?:prefix)?",),
    "street": (f"{_SITE}?(?:street|str|st)(?:name|nam|nm)|{_SITE}?street",),
    "street_type": (f"{_SITE}?(?:street|st|str)(?:type|suffix|suf|sfx|designation)|suffix",),
    "unit": (f"{_SITE}?(?:unit|apt|apartment){_NO}?",),
    "town": (f"{_SITE}{_TOWN}", f"{_TOWN}|citystate(?:zip)?", "municipality|muni|borough|boro|township"),
    "state": (f"{_SITE}state", "state"),
    "postcode": (f"{_SITE}{_ZIP}", _ZIP),
    "owner": (
        "(?:current|primary|property)?(?:owners?|ownr|own)(?:names?|nme|nm)?1?(?:name)?",
        "taxpayer(?:name)?",
    ),
    # A signal has no use for these, but must not take the owner's town for its own.
    "mail_address": (f"{_MAIL}(?:{_ADDRESS}|street|line|citystate(?:zip)?|csz)\\d?",),
    "mail_town": (f"{_MAIL}(?:addr)?{_TOWN}",),
    "mail_state": (f"{_MAIL}(?:addr)?(?:state|st)",),
    "mail_postcode": (f"{_MAIL}(?:addr)?{_ZIP}",),
}
ROLL: Fields = {
    **_PLACE,
    "second_owner": ("(?:owner|own)(?:name)?2(?:name)?|coowner|second(?:ary)?owner",),
    "previous_owner": ("(?:old|prev|previous|prior|former)own(?:er)?(?:name)?|grantor|seller",),
    "mail_name": ("(?:mailing|mail)(?:to)?name1?|mailto",),
    "value": (
        f"{_TOTAL}?(?:fullmarket|market|mkt|appraised|appr|just){_TOTAL}?{_WORTH}?",
        f"{_TOTAL}?{_WORTH}{_TOTAL}?",
        f"{_TOTAL}?(?:assessed|assessment|assess|asmt|assd|av){_TOTAL}?{_WORTH}?",
        f"{_TOTAL}?taxable{_WORTH}?|tax{_TOTAL}",
    ),
    "land_value": (f"(?:market|mkt|appraised|appr)?land{_WORTH}?", f"(?:assessed|assess|asmt)land{_WORTH}?"),
    "building_value": (
        f"(?:market|mkt|appraised|appr){_BUILDING}{_WORTH}?|{_BUILDING}{_WORTH}",
        f"(?:assessed|assess|asmt){_BUILDING}{_WORTH}?",
    ),
    "latitude": ("latitude|lat",),
    "longitude": ("longitude|long|lon|lng",),
    "geometry": ("geometry|geom|thegeom|wkt",),
}
ROLES = {
    "plaintiff": "plaintiffs?|petitioner",
    "defendant": "defendants?|respondent",
    "debtor": "debtor|borrower|mortgagor",
    "creditor": "creditor|lender|lienholder|lienor|claimant|mortgagee",
    "decedent": "decedent|deceased|estateof",
    "attorney": "(?:plaintiffs?)?attorney",
    "buyer": "soldto|buyer|purchaser",
}
SIGNALS: Fields = {
    **_PLACE,
    "external_id": (
        f"(?:signal|external|record|row){_NO}",
        f"id|uniquekey|uid|(?:violation|notice|citation|ticket|lien|filing|sale|permit){_NO}",
    ),
    "case_number": (f"(?:court)?(?:case|docket|index|cause){_NO}?", f"(?:instrument|document|doc|file){_NO}"),
    "case_name": ("case(?:name|title|style|caption)|caption",),
    "kind": ("(?:signal)?kind",),
    "status": ("status", "\\w+status|disposition"),
    "document_type": ("(?:document|doc|instrument|filing|record)type",),
    "date": (
        "(?:date)?(?:filed|recorded|issued|opened)(?:date|dt|on)?|date",
        "(?:filing|file|recording|issue|notice|violation|open)(?:date|dt)",
        "(?:sale|auction|inspection|judgment|created|lien|case|delinquency|entry)(?:date|dt)|dateof\\w+",
    ),
    "amount": (
        f"(?:{_TOTAL}|judgment|lien|tax|taxes|delinquent|fine)?(?:amount|amt|balance|due|owed)(?:due|owed)?",
        "judgment|fine|penalty|(?:minimum|min|opening|starting)bid",
    ),
    **{role: (f"(?:{words})(?:name)?",) for role, words in ROLES.items()},
}
_ADDRESS_LINE = re.compile(f"[a-z]?{_ADDRESS}\\d?")


def map_columns(headers: Sequence[str], fields: Fields, corrections: Mapping[str, str]) -> dict[str, str]:
    """The field of each header that has one. Only a mailing address takes several columns."""
    given = {header: corrections[bare(header)] for header in headers if bare(header) in corrections}
    found = dict(given)
    for field, patterns in fields.items():
        if field in given.values():
            continue
        ranked = (one for pattern in patterns for one in headers if one not in found and _fits(pattern, one))
        chosen = list(dict.fromkeys(ranked))
        found |= dict.fromkeys(chosen if field == "mail_address" else chosen[:1], field)
    found |= _mailing_by_position(headers, found, given)
    return {header: found[header] for header in headers if found.get(header, IGNORE) != IGNORE}


def _mailing_by_position(
    headers: Sequence[str], found: dict[str, str], given: dict[str, str]
) -> dict[str, str]:
    """Beside a property's own address, a plain `Address` is the owner's, and so is a `City` after it."""
    moved, is_mailing = {}, False
    situs = [header for header, field in found.items() if field == "address"]
    has_situs = any(not _ADDRESS_LINE.fullmatch(bare(header)) for header in situs)
    has_mailing = "mail_address" in found.values()
    for header in headers:
        field, name = found.get(header), bare(header)
        if header not in found and has_situs and not has_mailing and _ADDRESS_LINE.fullmatch(name):
            field = moved[header] = "mail_address"
        if field in ("address", "street", "mail_address"):
            is_mailing = field == "mail_address"
        for part, pattern in (("town", _TOWN), ("state", "state"), ("postcode", _ZIP)):
            is_free = header not in given and f"mail_{part}" not in found.values()
            if is_mailing and is_free and re.fullmatch(rf"{pattern}\d*", name):
                moved[header] = f"mail_{part}"
    return moved


def read_corrections(pairs: Sequence[str], fields: Fields) -> dict[str, str]:
    corrections = {}
    for pair in pairs:
        header, _, field = pair.rpartition("=")
        field = field.strip().lower()
        if not bare(header) or field not in (*fields, IGNORE):
            raise UsageError(f"Write --map as HEADER=FIELD, where FIELD is {', '.join(fields)} or {IGNORE}.")
        corrections[bare(header)] = field
    return corrections


def count_known(headers: list[str]) -> int:
    patterns = [pattern for fields in (ROLL, SIGNALS) for group in fields.values() for pattern in group]
    return sum(any(_fits(pattern, header) for pattern in patterns) for header in headers)


@lru_cache(maxsize=4096)
def bare(header: str) -> str:
    return re.sub(r"[\W_]", "", header[:100].lower().replace("#", "no"))


def _fits(pattern: str, header: str) -> bool:
    return bool(bare(header) and re.fullmatch(pattern, bare(header)))
