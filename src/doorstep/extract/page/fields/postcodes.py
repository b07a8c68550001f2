"""The postcode and the town in a written address."""

import re

from doorstep.normalise import Locale

_TOWN = r"(?P<city>[^\W\d_a-z][^\W\d_]+(?:[ '’-][^\W\d_]+){0,3})"
_POSTCODE_THEN_TOWN = re.compile(
    r"(?<![^\s,(|])(?P<postcode>\d{4} ?[A-Z]{2}|\d\d-\d{3}|\d{4}-\d{3}|\d{3} \d\d|\d{4,5}),? " + _TOWN
)
_TOWN_THEN_POSTCODE = re.compile(
    rf"(?:^|, ){_TOWN}(?:,? [A-Z]{{2,3}},? (?P<postcode>\d{{4,5}}|[A-Z]\d[A-Z] ?\d[A-Z]\d)\b"
    r"|,? \(?(?P<british>[A-Z]{1,2}\d[A-Z\d]?(?: \d[A-Z]{2})?)\)?$"
    r"|(?: \d\d?\w{1,3}(?: [a-z]+)?)? \((?P<french>\d{5})\))"
)
_TOWN_STATE_POSTCODE = re.compile(
    rf"(?:^|, ){_TOWN}, [A-Z]\w+(?: [A-Z]\w+)?,? (?P<postcode>\d{{5}}|[A-Z]\d[A-Z] ?\d[A-Z]\d)$"
)
_MAY_HOLD_POSTCODE = re.compile(r"\d\d\d|[A-Z]\d")
_HOUSE_NUMBER_FIRST = (None, "US", "CA", "GB", "IE", "AU", "NZ", "ZA", "NG", "IN", "AE")
_LONG_HOUSE_NUMBERS = ("AR", "BO", "BR", "CL", "CO", "EC", "PE", "PY", "UY", "VE")  # and no postcodes
_FOUR_DIGITS = (None, "AT", "BE", "BG", "CH", "CY", "DK", "HU", "LI", "LU", "NL", "NO", "SI", "TN")
_NAME_THEN_POSTCODE = re.compile(rf"{_TOWN} (?P<postcode>\d{{5}})(?P<more>$| )")


def postcode_and_town(address: str, locale: Locale) -> tuple[str | None, str | None]:
    if not _MAY_HOLD_POSTCODE.search(address):
        return None, None
    if found := _TOWN_THEN_POSTCODE.search(address):
        if found["british"] and locale.words.located.exact(found["city"].rpartition(" ")[2]):
            return found["british"], None  # "Flat in LS1"
        return found["postcode"] or found["british"] or found["french"], found["city"]
    if locale.country in ("US", "CA") and (found := _TOWN_STATE_POSTCODE.search(address)):
        return found["postcode"], found["city"]
    if locale.language == "en" and locale.country in _HOUSE_NUMBER_FIRST:
        return None, None
    if locale.country in _LONG_HOUSE_NUMBERS:
        return None, None
    words = locale.words
    found = _NAME_THEN_POSTCODE.match(address) if locale.language == "fr" else None
    if found and not (words.streets.find(found["city"]) or words.notable.find(found["city"])):
        # With a name on each side, as in "Lyon 69003 Montchat", either may be the town.
        return found["postcode"], None if found["more"] else found["city"]
    found = _POSTCODE_THEN_TOWN.search(address)
    if found is None or words.streets.find(found["city"]):
        return None, None
    if len(found["postcode"]) == 4 and locale.country not in _FOUR_DIGITS:
        return None, None
    return found["postcode"], found["city"]
