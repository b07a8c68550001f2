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
CLONES_SHARE = 0.7  # of the original's price, at most


def warnings_in(feature_words: Mapping[str, str], copy_warning: str | None = None) -> list[str]:
    """Each reason to be wary, as a sentence that quotes the advert, and last that it is a clone."""
    signs = [sign for sign in SIGNS if sign in feature_words]
    if len(signs) == 1 and signs[0] in WEAK_SIGNS:
        signs = []
    worded = [f"{SIGNS[sign]}: “{feature_words[sign]}”." for sign in signs]
    return [*worded, copy_warning] if copy_warning else worded
