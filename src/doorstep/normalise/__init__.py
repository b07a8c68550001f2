"""Text to values, with one data file of vocabulary per language."""

from doorstep.normalise.areas import Area, find_areas, read_area
from doorstep.normalise.choices import (
    read_availability,
    read_bills_included,
    read_energy_class,
    read_furnished,
    read_period,
    read_property_type,
    read_removal_reason,
    read_transaction,
    read_yes_no,
)
from doorstep.normalise.completion import finish, problem_with, usual_rent_period
from doorstep.normalise.counts import find_counts, find_floor, read_floor
from doorstep.normalise.currencies import read_currency
from doorstep.normalise.dates import read_date, read_datetime, read_year
from doorstep.normalise.fields import read_field
from doorstep.normalise.identity import clean_url, external_id_of, is_web_url, source_of
from doorstep.normalise.labels import Label, field_for_label, language_of_labels, match_label
from doorstep.normalise.locales import Locale, country_code, country_of_host, currency_of, locale_for
from doorstep.normalise.numbers import read_number
from doorstep.normalise.prices import Price, find_prices, is_on_request, read_price
from doorstep.normalise.terms import Terms, flatten
from doorstep.normalise.words import Vocabulary, language_of, languages, next_page_phrases, vocabulary

__all__ = [
    "Area",
    "Label",
    "Locale",
    "Price",
    "Terms",
    "Vocabulary",
    "clean_url",
    "country_code",
    "country_of_host",
    "currency_of",
    "external_id_of",
    "field_for_label",
    "find_areas",
    "find_counts",
    "find_floor",
    "find_prices",
    "finish",
    "flatten",
    "is_on_request",
    "is_web_url",
    "language_of",
    "language_of_labels",
    "languages",
    "locale_for",
    "match_label",
    "next_page_phrases",
    "problem_with",
    "read_area",
    "read_availability",
    "read_bills_included",
    "read_currency",
    "read_date",
    "read_datetime",
    "read_energy_class",
    "read_field",
    "read_floor",
    "read_furnished",
    "read_number",
    "read_period",
    "read_price",
    "read_property_type",
    "read_removal_reason",
    "read_transaction",
    "read_year",
    "read_yes_no",
    "source_of",
    "usual_rent_period",
    "vocabulary",
]
