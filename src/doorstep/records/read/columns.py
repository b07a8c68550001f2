"""Which column holds what: how counties spell each field's header, and what its first cells say.

A pattern is for a header in lower case, with no punctuation.
"""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache

from doorstep.model import UsageError
from doorstep.records.read.column_values import (
    VALUES,
    are_street_lines,
    has_boxes,
    holds,
    is_doubtful,
    scatters,
    weight,
)
from doorstep.records.read.headers import bare, readings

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
LAST_LINE = "(?:city(?:state|st)?zip(?:code)?|csz)"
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

_ADDRESS_LINE = f"[a-z]?{ADDRESS}\\d?"
_LAST_PARTS = {"mail_town": f"{TOWN}|{LAST_LINE}", "mail_state": "state|st", "mail_postcode": ZIP}
_ADDRESSEES = ("ma?i?l", "bill", "tax", "ow")  # whose address a letter goes to, the best first


def _worth(part: str, basis: str) -> str:
    """MKT_VAL_LAND, LandMarketValue and the like, in whichever order."""
    return f"{_YEAR}(?:{part}{_WORTH}?{basis}{_WORTH}?|{basis}{_WORTH}?{part}{_WORTH}?){_YEAR}"


_PLACE: Fields = {
    "parcel_id": (
        f"(?:apn|bbl|ssl|gpin|ain|tms|tmk|strap|folio|opaaccount){_NO}?\\d*|parcel{_COUNT}|pamspin",
        f"(?:tax|assessors?|county|permanent|perm)?(?:parcel|parc|par|prcl|pcl)(?:{_NO}*|pin|identification{_COUNT})",
        f"(?:pin|ppn){_NO}?\\d*",
        f"(?:tax|taxmap|map|taxlot|opa|roll|sched|schedule){_NO}|printkey|taxkey|blocklot|maplot|taxlot|sbl"
        "|upi|mblu?|mapblocklot|taxmap|taxparcel|parcelkey|parcelcode",
        f"(?:tax|opa|parcel)?(?:account|acct){_NO}?|(?:property|prop|re|geo){_NO}|pid|reid",
    ),
    "block": (f"(?:tax|pcl)?(?:block|blk){_NO}?",),
    "lot": (f"(?:tax|pcl)?lot{_NO}?",),
    "address": (
        f"{_SITE}{ADDRESS}1?|(?:full)?situs|premises|(?:parcel|property|prop|site)(?:location|loc)",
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
    "second_owner": (
        f"(?:true)?(?:owner|own|taxpayer){_NAME}?2{_NAME}?|coowner{_NAME}?|second(?:ary)?owner",
    ),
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
    "land_use": ("(?:land|property|prop)?(?:use|class|type)(?:desc|description)?",),
    "year_built": ("(?:actual|act)?(?:year|yr)(?:built|blt)",),
    "last_sale_date": ("(?:last)?sales?(?:date|dt)",),
    "last_sale_price": ("(?:last)?sales?(?:price|amount|amt)",),
    "building_sqft": ("(?:living|building|bldg)(?:area|sqft)",),
    "lot_sqft": ("(?:lot|land)(?:area|size|sqft)",),
    "delinquency": (
        f"(?:{_TOTAL}|is|tax(?:es)?|net|prior)*(?:(?:delinquen(?:t|cy)|delinq|delq|dlq)(?:tax(?:es)?)?"
        f"|(?:back|unpaid)tax(?:es)?|pastdue|arrears)(?:amount|amt|balance|due|owed|{_TOTAL})*"
        "|(?:amount|amt)(?:delinquent|delinq|delq|pastdue)",
        "(?:tax)?(?:delinquen(?:t|cy)|delinq|delq|dlq)(?:flag|status|ind|indicator|years?|yrs?|since)"
        "|(?:years?|yrs?)(?:delinquent|delinq|delq)",
    ),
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
_RECORD = (
    "(?:violation|viol|incident|notice|citation|ticket|lien|filing|sale|permit|complaint|certificate|sheriff)"
)
_HAPPENED = "(?:filed|recorded|issued|opened|open|sold|reported|received|cited|entered)"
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
        f"{_RECORD}?(?:date{_HAPPENED}|{_HAPPENED}(?:date|dt|on))",
        f"(?:{_RECORD}|tax|foreclosure|hearing|start|vacancy|vacant|registration)+(?:date|dt)",
    ),
    "amount": (
        f"(?:{_TOTAL}|judgment|lien|tax|taxes|delinquent|delinq|delq|fine)*(?:amount|amt|balance|due|owed)(?:due|owed)?",
        f"(?:{_TOTAL}|final|unpaid|outstanding|current|past|back|judgment|balance|delinquent|delinquency"
        "|tax(?:es)?|amount|owed|owing|due|payoff|redemption){2,4}",
        "judgment|fine|penalty|(?:minimum|min|opening|starting)bid|upset(?:amount|price)?",
    ),
    **{role: (f"(?:{words})(?:name)?",) for role, words in ROLES.items()},
}


def map_columns(samples: Samples, fields: Fields, corrections: Mapping[str, str]) -> dict[str, str]:
    """The field of each header that has one."""
    given = {header: corrections[bare(header)] for header in samples if bare(header) in corrections}
    found = _assign(samples, fields, given)
    if owners := _owners_columns(samples, found, given, is_roll="value" in fields):
        found = _assign(samples, fields, given | owners)
    return {header: found[header] for header in samples if found.get(header, IGNORE) != IGNORE}


def _assign(samples: Samples, fields: Fields, settled: dict[str, str]) -> dict[str, str]:
    found = dict(settled)
    for field, patterns in fields.items():
        ranked = _ranked(field, patterns, {one: texts for one, texts in samples.items() if one not in found})
        its_own = [header for header in settled if settled[header] == field]
        if field not in SEVERAL:
            ranked = [] if its_own else ranked[:1]
        elif its_own or sum(map(are_street_lines, map(samples.__getitem__, ranked))) > 1:
            # An owner's address and a billing address are two addresses, not two lines of one.
            best = (its_own or [one for one in ranked if are_street_lines(samples[one])])[0]
            ranked = [one for one in ranked if _addressee(one) == _addressee(best)]
        found |= dict.fromkeys(ranked, field)
    return found


def _ranked(field: str, patterns: Sequence[str], samples: Samples) -> list[str]:
    """The headers that may be this field, the best first. The cells outrank the header."""
    tiers = {
        header: tier
        for tier, pattern in reversed(list(enumerate(patterns)))
        for header in samples
        if _may_be(pattern, header) and holds(field, samples[header])
    }
    weights = {header: weight(field, samples[header]) for header in tiers}

    def rank(header: str) -> tuple[int, ...]:
        is_sparse = weights[header] < max(weights.values()) / 2
        # A market value, or an address that is named as the site's, is worth a guess.
        is_guess = field not in (*VALUES, "address") and not _is_known(header)
        addressee = _addressee(header) if field.startswith("mail_") else 0
        doubts = (not samples[header], is_doubtful(field, samples[header]), is_sparse)
        return *doubts, addressee, is_guess, tiers[header]

    return sorted((header for header in samples if header in tiers), key=rank)


def _addressee(header: str) -> int:
    return next((at for at, word in enumerate(_ADDRESSEES) if re.search(word, bare(header))), 0)


def _owners_columns(
    samples: Samples, found: dict[str, str], given: dict[str, str], *, is_roll: bool
) -> dict[str, str]:
    """The plain `Address`, `City`, `State` and `Zip` that are the owner's.

    They are if the property has an address of its own and they follow another, or if they lie far apart.
    """
    free = [one for one in samples if one not in given and not found.get(one, "").startswith("mail_")]
    lines = [one for one in free if found.get(one) in (None, "address") and _may_be(_ADDRESS_LINE, one)]
    lines = [one for one in lines if _is_known(one) or holds("address", samples[one])]
    parts = {one: part for one in free for part, its in _LAST_PARTS.items() if _may_be(rf"(?:{its})\d*", one)}
    far = [one for one in parts if is_roll and scatters(samples[one])]
    has_situs = any(field == "address" and one not in lines for one, field in found.items())
    has_street = "street" in found.values()
    are_apart = len(lines) > 1 or any(has_boxes(samples[one]) for one in lines)
    if "mail_address" in found.values() or not (has_situs or far or (has_street and are_apart)):
        lines = []
    moved = dict.fromkeys(lines, "mail_address")
    for header in far:  # with the town and state that stand beside it
        at = list(samples).index(header)
        for one in (header, *list(samples)[max(at - 1, 0) : at]):
            if one in parts and parts[one] not in (*found.values(), *moved.values()):
                moved[one] = parts[one]
    is_mailing = False
    for header in samples:
        if (field := moved.get(header) or found.get(header)) in ("address", "street", "mail_address"):
            is_mailing = field == "mail_address"
        if is_mailing and header in parts and parts[header] not in (*found.values(), *moved.values()):
            moved[header] = parts[header]
        elif is_mailing and header in parts and header not in found:  # the owner's ZIP code, said again
            moved.setdefault(header, IGNORE)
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


def _may_be(pattern: str, header: str) -> bool:
    """A header that is known as it stands is not read as an abbreviation of something else."""
    return _fits(pattern, header) or (
        not _is_known(header) and any(map(re.compile(pattern).fullmatch, readings(header)))
    )


def _fits(pattern: str, header: str) -> bool:
    return bool(bare(header) and re.fullmatch(pattern, bare(header)))
