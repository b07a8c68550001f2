"""Which column holds what: how counties spell each field's header, and what its first cells say.

A pattern is for a header in lower case, with no punctuation.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache

from doorstep.model import UsageError
from doorstep.model.text import fold
from doorstep.places.address.postcodes import state_code, zip_code
from doorstep.places.address.words import US_DIRECTIONS, US_LAST_WORDS, US_NAMES, US_TYPES

Fields = Mapping[str, Sequence[str]]  # each field's patterns, the best first

_COUNT = "(?:no|nr|num|numb|nbr|number)"
_NO = f"(?:id|{_COUNT})"
_SITE = (
    "(?:true)?(?:situs|site|sit|property|prop|prp|parcel|par|physical|phys?|location|loc|premises?|subject"
    "|violation|incident|geo|s)"
)
_MAIL = (
    "(?:true|current|cur|py)?(?:mailing|mail|mlg|ml|m|owners?|own|ownr|taxpayer|billing|bill|pstl|changenotice)"
    "(?:mailing|mail|to)?\\d?|py"
)
_MAIL = f"(?:{_MAIL})"
_ADDR = "(?:add?res?s?|addr|add|adr)"
ADDRESS = f"(?:full|street|st)?{_ADDR}(?:es)?(?:line|ln|l|full|all)?"
_NAME = "(?:names?|nam|nme|nm)"
_STREET = "(?:street|str|st)"
_DIRECTION = "(?:direction|dir)"
TOWN = f"(?:city|town|cty|citytown){_NAME}?|city(?:state|st)"
_TOWN = f"(?:{TOWN})"
ZIP = "(?:zip|postal|post)(?:code|cd|num)?[15]?"
LAST_LINE = "(?:city(?:state|st)zip(?:code)?|csz)"
_WORTH = "(?:value|val|valuation|amt)"
_TOTAL = "(?:total|totl|tot|ttl)"
_MARKET = "(?:fullmarket|fairmarket|market|mkt|appraised|appraisal|appr|just|fullcash|estfmk|emv|fmv|fcv)"
_ASSESSED = "(?:assessed|assessment|assess|asmt|assd|av|ca)"
_LAND = "(?:land|lnd)"
_BUILDING = "(?:building|bldg|bld|improvements?|impr?o?vt?|impr?)"
_YEAR = "(?:current|cur|cnt|new|certified|final)?"

Samples = Mapping[str, Sequence[str]]  # each header's first cells that have a value

IGNORE = "ignore"
SEVERAL = ("mail_address", "mail_name")  # the fields that may be spread over columns

_ADDRESS_LINE = re.compile(f"[a-z]?{ADDRESS}\\d?")
_DIGIT = re.compile(r"\d").search
_STREET_TYPES = {*US_TYPES, *US_LAST_WORDS, *US_NAMES}
# `Location` may be coordinates, `Fine` may say yes or no, and `Suffix` may be a house number's.
_LOOKS_RIGHT: dict[str, Callable[[str], object]] = {
    **dict.fromkeys(("parcel_id", "house_number", "date", "amount"), _DIGIT),
    "address": re.compile(r"(?!point ?\()(?:\w.*)?[a-z]{2}|\d+ [nsew] \d", re.I).match,
    "direction": lambda text: fold(text).replace(".", "") in US_DIRECTIONS,
    "street_type": lambda text: fold(text).rstrip(".") in _STREET_TYPES,
    "town": re.compile(r"(?!(?:apt|unit|ste|suite|lot)\b)[^\W\d]", re.I).match,
    "state": state_code,
    "postcode": lambda text: zip_code(text.rpartition(" ")[2]) or zip_code(text),
}


def _worth(part: str, basis: str) -> str:
    """MKT_VAL_LAND, LandMarketValue and the like, in whichever order."""
    return f"{_YEAR}(?:{part}{_WORTH}?{basis}{_WORTH}?|{basis}{_WORTH}?{part}{_WORTH}?){_YEAR}"


_PLACE: Fields = {
    "parcel_id": (
        f"(?:apn|bbl|ssl|gpin|ain|tms|tmk|strap|folio|opaaccount){_NO}?\\d*|parcel{_COUNT}|pamspin",
        f"(?:tax|assessors?|county|permanent|perm)?(?:parcel|parc|par|prcl|pcl)(?:{_NO}*|pin|identification{_COUNT})",
        f"(?:pin|ppn){_NO}?\\d*",
        f"(?:tax|taxmap|map|taxlot|opa|roll|sched|schedule){_NO}|printkey|taxkey|blocklot|maplot|taxlot|sbl",
        f"(?:tax|opa|parcel)?(?:account|acct){_NO}?|(?:property|prop|re|geo){_NO}|pid",
    ),
    "block": (f"(?:tax|pcl)?(?:block|blk){_NO}?",),
    "lot": (f"(?:tax|pcl)?lot{_NO}?",),
    "address": (
        f"{_SITE}{ADDRESS}1?|(?:full)?situs|premises",
        f"{ADDRESS}1?|{_SITE}(?:location|loc)",
        "location|property",
    ),
    "house_number": (
        f"{_SITE}?(?:house|{_STREET}|{_ADDR}|hse|a){_COUNT}(?:low?|from)?|(?:situs|site|loc){_COUNT}|house|bldgno",
        f"{_SITE}{_ADDR}",
    ),
    "fraction": (
        f"{_SITE}?(?:house|{_STREET})?(?:fraction|half{_COUNT}?|{_COUNT}(?:suffix|sfx))|frachouseno",
    ),
    "direction": (f"{_SITE}?{_STREET}?(?:(?:pre|prefix)?{_DIRECTION}(?:pre|prefix)?|prefi?x|pfx)|saddpref",),
    "street": (f"{_SITE}?(?:full)?{_STREET}{_NAME}", f"{_SITE}?(?:full|add)?(?:street|str)"),
    "street_type": (f"{_SITE}?(?:add)?{_STREET}?(?:(?:pos|post)?type?|suffix|suff?|sfx|designation|mode)",),
    "direction_after": (f"{_SITE}?{_STREET}?(?:post?|suffix|suf|sfx){_DIRECTION}",),
    "unit": (f"{_SITE}?{_STREET}?(?:unit|apt|apartment|condo){_NO}?",),
    "town": (
        f"{_SITE}{_ADDR}?{_TOWN}",
        f"{_TOWN}|{LAST_LINE}|{_SITE}{ADDRESS}2",
        f"(?:municipality|munic|muni|mun|place|ctu){_NAME}?|borough|boro|township",
    ),
    "state": (f"{_SITE}{_ADDR}?state", "state"),
    "postcode": (f"{_SITE}{_ADDR}?{ZIP}", f"{ZIP}|{_SITE}{ADDRESS}3"),
    "owner": (
        f"(?:current|primary|property|parcel|deeded|true|opa|py)?(?:owners?|ownr|own){_NAME}?1?{_NAME}?",
        f"taxpayer{_NAME}?1?|name1?",
    ),
    # A signal has no use for these, but must not take the owner's town for its own.
    "mail_address": (
        f"{_MAIL}(?:{ADDRESS}(?:street)?|street(?:name|{_COUNT})?|line|unit|{LAST_LINE})\\d?|pobox",
    ),
    "mail_town": (f"{_MAIL}{_ADDR}?{_TOWN}",),
    "mail_state": (f"{_MAIL}{_ADDR}?(?:state2?|st)",),
    "mail_postcode": (f"{_MAIL}{_ADDR}?{ZIP}",),
}
ROLL: Fields = {
    **_PLACE,
    "second_owner": (f"(?:true)?(?:owner|own|taxpayer){_NAME}?2{_NAME}?|coowner|second(?:ary)?owner",),
    "previous_owner": ("(?:old|prev|previous|prior|former)own(?:er)?(?:name)?|grantor|seller",),
    "mail_name": (f"(?:mailing|mail)(?:to|address)?{_NAME}\\d?|mailto|mailaddressee",),
    "value": (
        f"{_worth(f'{_TOTAL}?', _MARKET)}|jv",
        f"{_YEAR}(?:{_TOTAL}|net|par){_WORTH}(?:base|{_YEAR})|{_WORTH}{_TOTAL}?|{_YEAR}{_TOTAL}",
        _worth(f"{_TOTAL}?", _ASSESSED),
        f"{_TOTAL}?taxable{_WORTH}?|{_YEAR}tax{_TOTAL}",
    ),
    "land_value": (_worth(_LAND, _MARKET), f"{_LAND}{_WORTH}?", _worth(_LAND, _ASSESSED)),
    "building_value": (_worth(_BUILDING, _MARKET), f"{_BUILDING}{_WORTH}", _worth(_BUILDING, _ASSESSED)),
    "latitude": ("(?:center|centroid)?(?:latitude|lat)",),
    "longitude": ("(?:center|centroid)?(?:longitude|long|lon|lng)",),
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
    "grantor": "grantors?",
    "grantee": "grantees?",
}
_RECORD = "(?:violation|viol|notice|citation|ticket|lien|filing|sale|permit|complaint|certificate|sheriff)"
SIGNALS: Fields = {
    **_PLACE,
    "external_id": (f"(?:signal|external|record|row){_NO}", f"id|uniquekey|uid|{_RECORD}{_NO}"),
    "case_number": (
        f"(?:court)?(?:case|docket|index|cause){_NO}?",
        f"(?:instrument|inst|document|doc|file|reception){_NO}|instrument",
    ),
    "related_case": (f"(?:related|reference|ref|original|orig|prior)(?:instrument|inst|document|doc){_NO}?",),
    "case_name": ("case(?:name|title|style|caption)|caption",),
    "kind": ("(?:signal)?kind",),
    "status": (f"status|{_RECORD}status", "(?:case|current)status", "\\w+status|disposition"),
    "document_type": ("(?:document|doc|instrument|inst|filing|record)type",),
    "date": (
        "(?:date)?(?:filed|recorded|issued|opened)(?:date|dt|on)?|date",
        "(?:filing|file|recording|record|rec|issue|notice|violation|viol|open|novissued)(?:date|dt)",
        "(?:sales?|auction|inspection|judgment|created|lien|case|delinquency|entry|executed)(?:date|dt)|dateof\\w+",
    ),
    "amount": (
        f"(?:{_TOTAL}|judgment|lien|tax|taxes|delinquent|delinq|delq|fine)*(?:amount|amt|balance|due|owed)(?:due|owed)?",
        "judgment|fine|penalty|(?:minimum|min|opening|starting)bid|upset(?:amount|price)?",
    ),
    **{role: (f"(?:{words})(?:name)?",) for role, words in ROLES.items()},
}


def map_columns(samples: Samples, fields: Fields, corrections: Mapping[str, str]) -> dict[str, str]:
    """The field of each header that has one."""
    given = {header: corrections[bare(header)] for header in samples if bare(header) in corrections}
    found = dict(given)
    for field, patterns in fields.items():
        if field in given.values():
            continue
        ranked = (one for pattern in patterns for one in samples if one not in found and _fits(pattern, one))
        chosen = [one for one in dict.fromkeys(ranked) if _holds(field, samples[one])]
        chosen.sort(key=lambda one: _doubt(field, samples[one]))
        found |= dict.fromkeys(chosen if field in SEVERAL else chosen[:1], field)
    found |= _mailing_by_position(list(samples), found, given)
    return {header: found[header] for header in samples if found.get(header, IGNORE) != IGNORE}


def _holds(field: str, texts: Sequence[str]) -> bool:
    """A few bad cells are those rows' fault, and not the column's."""
    if field not in _LOOKS_RIGHT or (field in ("date", "amount") and len(texts) < 3):
        return True
    return sum(bool(_LOOKS_RIGHT[field](text)) for text in texts) >= len(texts) / 4


def _doubt(field: str, texts: Sequence[str]) -> tuple[bool, bool]:
    """An empty column comes last, and so does an address with no house numbers, such as `rear porch`."""
    return not texts, field == "address" and sum(text[0].isdigit() for text in texts) < len(texts) / 4


def _mailing_by_position(headers: list[str], found: dict[str, str], given: dict[str, str]) -> dict[str, str]:
    """Beside a property's own address, a plain `Address` is the owner's, and so is a `City` after it."""
    moved, is_mailing = {}, False
    situs = [header for header, field in found.items() if field == "address"]
    has_situs = any(not _ADDRESS_LINE.fullmatch(bare(header)) for header in situs)
    has_mailing = "mail_address" in found.values()
    parts = {"mail_town": f"{TOWN}|{LAST_LINE}", "mail_state": "state|st", "mail_postcode": ZIP}
    for header in headers:
        field, name = found.get(header), bare(header)
        if header not in found and has_situs and not has_mailing and _ADDRESS_LINE.fullmatch(name):
            field = moved[header] = "mail_address"
        if field in ("address", "street", "mail_address"):
            is_mailing = field == "mail_address"
        for part, pattern in parts.items():
            is_free = header not in given and part not in (*found.values(), *moved.values())
            if is_mailing and is_free and re.fullmatch(rf"(?:{pattern})\d*", name):
                moved[header] = part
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
    return sum(map(_is_known, headers))


@lru_cache(maxsize=4096)
def _is_known(header: str) -> bool:
    return any(_fits(pattern, header) for group in {**ROLL, **SIGNALS}.values() for pattern in group)


@lru_cache(maxsize=4096)
def bare(header: str) -> str:
    return re.sub(r"[\W_]", "", header[:100].lower().replace("#", "no"))


def _fits(pattern: str, header: str) -> bool:
    return bool(bare(header) and re.fullmatch(pattern, bare(header)))
