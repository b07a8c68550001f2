"""The signs of a scam in an advert's words, and when they are enough for a warning."""

from collections.abc import Mapping

SIGNS = {
    "advance_payment": "It asks for money before a viewing",
    "keys_by_post": "The keys are to come by post",
    "irreversible_payment": "It asks for a payment that cannot be undone",
    "landlord_abroad": "The landlord is said to be abroad",
    "no_viewing": "There is to be no viewing",
}
# Honest adverts say each of these too, so one alone is no warning.
WEAK_SIGNS = ("landlord_abroad", "no_viewing")


def warnings_in(feature_words: Mapping[str, str]) -> list[str]:
    """Each reason to be wary, as a sentence that quotes the advert."""
    signs = [sign for sign in SIGNS if sign in feature_words]
    if len(signs) == 1 and signs[0] in WEAK_SIGNS:
        return []
    return [f"{SIGNS[sign]}: “{feature_words[sign]}”." for sign in signs]
