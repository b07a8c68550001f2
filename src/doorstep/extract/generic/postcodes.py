"""The postcode and the town in a written address."""

import re

from doorstep.normalise import Locale

_TOWN = r"(?P<city>[^\W\d_a-z][^\W\d_]+(?:[ '’-][^\W\d_]+){0,3})"
_POSTCODE_THEN_TOWN = re.compile(
    r"(?<![^\s,(|])(?P<postcode>\d{4} ?[A-Z]{2}|\d\d-\d{3}|\d{4}-\d{3}|\d{3} \d\d|\d{4,5}),? " + _TOWN
)
_TOWN_THEN_POSTCODE = re.compile(
    rf"(?:^|, ){_TOWN}(?:,? [A-Z]{{2,3}},? (?P<postcode>\d{{4,5}}|[A-Z]\d[A-Z] ?\d[A-Z]\d)\b"
    r"|,? (?P<british>[A-Z]{1,2}\d[A-Z\d]?(?: \d[A-Z]{2})?)$|(?: \d\d?\w{1,3})? \((?P<french>\d{5})\))"
)
_MAY_HOLD_POSTCODE = re.compile(r"\d\d\d|[A-Z]\d")
_HOUSE_NUMBER_FIRST = (None, "US", "CA", "GB", "IE", "AU", "NZ", "ZA", "NG", "IN", "AE")


def postcode_and_town(address: str, locale: Locale) -> tuple[str | None, str | None]:
    if not _MAY_HOLD_POSTCODE.search(address):
        return None, None
    if found := _TOWN_THEN_POSTCODE.search(address):
        return found["postcode"] or found["british"] or found["french"], found["city"]
    if locale.language == "en" and locale.country in _HOUSE_NUMBER_FIRST:
        return None, None
    found = _POSTCODE_THEN_TOWN.search(address)
    if found is None or locale.words.streets.find(found["city"]):
        return None, None
    return found["postcode"], found["city"]
