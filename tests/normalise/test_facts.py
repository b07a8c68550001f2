from datetime import UTC, date, datetime
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from doorstep import normalise
from doorstep.model.plain import LISTING_KEYS
from doorstep.normalise import field_for_label, find_counts, find_floor, locale_for, read_area, read_field
from doorstep.normalise.labels import split_words
from doorstep.normalise.words import languages


@pytest.mark.parametrize(
    ("language", "text", "floor", "plot"),
    [
        ("en", "1,076 sq ft (100 m²)", 100, None),
        ("en", "1,500 sqft 0.25 acres", 139.35, 1011.71),
        ("en", "Balcony 8 m², 75sqm", 75, None),
        ("nl", "Wonen 120 m² Perceel 1.250 m²", 120, 1250),
        ("de", "85,5 m² Wohnfläche, 400 m² Grundstück", 85.5, 400),
        ("fr", "Maison 140 m2 sur terrain de 2 500 m2", 140, 2500),
        ("ja", "土地面積 30坪 建物面積 92.5㎡", 92.5, 99.17),
        ("en", "€ 3,000 per m²", None, None),
        ("sv", "51+8 m²", 51, None),
        ("ru", "54/30/9 м²", 54, None),
        ("es", "140 / 500 m²", 140, None),
        ("en", "€ 900 / 85 m²", 85, None),
        ("en", "Floor 3 / 85 m²", 85, None),
        ("en", "1,200 to 5,400 sq ft", 111.48, None),
        ("es", "160 m² Terreno | 185 m² Construcción", 185, 160),
        ("de", "Haus mit 800 m² Garten", None, None),
        ("de", "3 Zimmer 75 m² Balkon", 75, None),
        ("he", "71 מ״ר", 71, None),
    ],
)
def test_floor_area_and_plot_are_told_apart(language, text, floor, plot):
    locale = locale_for(language)
    assert (read_area(text, locale), read_area(text, locale, "plot")) == (floor, plot)


@pytest.mark.parametrize(
    ("language", "text", "counts"),
    [
        ("en", "3 beds 2.5 baths 4 toilets", {"bedrooms": 3, "bathrooms": 2.5, "toilets": 4}),
        ("en", "Beds 3 Baths 2", {"bedrooms": 3, "bathrooms": 2}),
        ("en", "Two-bedroom flat, 1 living room", {"bedrooms": 2}),
        ("en", "Studio flat", {"bedrooms": 0}),
        ("en", "3 BHK", {"bedrooms": 3}),
        ("en", "Spacious rooms", {}),
        ("nl", "4 kamers (3 slaapkamers)", {"rooms": 4, "bedrooms": 3}),
        ("de", "2,5-Zimmer-Wohnung", {"rooms": 2.5}),
        ("fi", "3h+k", {"rooms": 3}),
        ("fr", "Appartement T3", {"rooms": 3}),
        ("pt", "Apartamento T3", {"bedrooms": 3}),
        ("cs", "Byt 2+kk", {"rooms": 2}),
        ("ja", "2LDK", {"bedrooms": 2}),
        ("ru", "2-комн. квартира", {"rooms": 2}),
        ("en", "Studio - 2 Beds", {"bedrooms": 0}),
        ("en", "1-3 beds", {"bedrooms": 1}),
        ("en", "2, 3, 4 BHK", {"bedrooms": 2}),
        ("en", "2 + 1 beds", {"bedrooms": 2}),
        ("en", "Plot 2 - 4 beds", {"bedrooms": 4}),
        ("en", "2BR/1.5BA", {"bedrooms": 2, "bathrooms": 1.5}),
        ("he", "3.5 חדרים", {"rooms": 3.5}),
        ("sl", "2-sobno stanovanje", {"rooms": 2}),
    ],
)
def test_counts(language, text, counts):
    assert find_counts(text, locale_for(language)) == counts


@pytest.mark.parametrize(
    ("language", "text", "floor"),
    [
        ("en", "on the 3rd floor", 3),
        ("en", "ground floor 2 bed flat", 0),
        ("de", "2. OG", 2),
        ("ru", "5/9 этаж", 5),
        ("bg", "3-ти ет. от 6", 3),
        ("ja", "3階建", None),
        ("en", "floor 85 m²", None),
    ],
)
def test_storeys(language, text, floor):
    assert find_floor(text, locale_for(language)) == floor


@pytest.mark.parametrize(
    ("country", "label", "raw", "values"),
    [
        ("GB", "Rent per week (£)", "450", {"price": 450, "currency": "GBP", "price_period": "week"}),
        ("GB", "price", 1234.567, {"price": Decimal("1234.567")}),
        ("GB", "price", 1.125, {"price": Decimal("1.125")}),
        ("US", "livingArea", 1000, {"area_m2": 92.9}),
        ("US", "area_m2", "100", {"area_m2": 100}),
        ("NL", "size_sqft", "1000", {"area_m2": 92.9}),
        ("NL", "Aantal kamers:", "4 kamers (3 slaapkamers)", {"rooms": 4, "bedrooms": 3}),
        ("NL", "Aantal badkamers", "1 badkamer en 1 apart toilet", {"bathrooms": 1}),
        ("NL", "Borg", "2 maanden", {}),
        ("NL", "Energielabel", "A++ Wat betekent dit?", {"energy_class": "A++"}),
        ("NL", "Interieur", "Gestoffeerd", {"furnished": False}),
        ("NL", "Beschikbaar per", "1 maart 2025", {"available_from": date(2025, 3, 1)}),
        ("US", "Date available", "03/04/2025", {"available_from": date(2025, 3, 4)}),
        ("GB", "Date available", "03/04/2025", {"available_from": date(2025, 4, 3)}),
        ("GB", "Added on", "yesterday", {}),
        ("GB", "datePosted", "2025-03-04T10:00:00+02:00", {"listed_at": datetime(2025, 3, 4, 8, tzinfo=UTC)}),
        ("GB", "Service charge", "£1,200 per year", {"service_charge": 100}),
        ("AE", "Bedrooms", "studio", {"bedrooms": 0}),
        ("GB", "Bedrooms", "", {}),
        ("GB", "Status", "Sold STC", {"availability": "under_offer"}),
        ("GB", "Property type", "3 room flat with garage", {"property_type": "apartment"}),
        ("DE", "Objekttyp", "3 Zimmer, Balkon, Stellplatz", {}),
        ("GB", "Property type", "4bed Room Semi Detached House", {"property_type": "house"}),
        ("GB", "Property type", "1 bed room in a shared house", {"property_type": "room"}),
        ("GB", "Property type", "Garage near 3 bed houses", {"property_type": "parking"}),
        ("DE", "Objekttyp", "3-Zimmer-Wohnung", {"property_type": "apartment"}),
        ("DE", "Wohnfläche ca.", "85,5 m²", {"area_m2": 85.5}),
        ("FI", "Kerros", "3/5", {"floor": 3}),
        ("GB", "offer_type", "FOR_RENT", {"transaction": "rent"}),
    ],
)
def test_labelled_values(country, label, raw, values):
    locale = locale_for(country=country)
    field = field_for_label(label, locale)
    assert (read_field(field, raw, locale, label) if field else {}) == values


@pytest.mark.parametrize(
    "label",
    ["Price per m²", "pricePerSqft", "price_m2", "Previous price", "Price (deposit)", "Toilets", "Floors"],
)
def test_look_alike_labels_name_no_field(label):
    assert field_for_label(label, locale_for("en")) is None


@pytest.mark.parametrize("language", languages())
def test_every_price_label_is_known_with_a_currency_or_a_remark(language):
    locale = locale_for(language)
    for label in locale.words.labels[-1]["price"]:
        if field_for_label(label, locale) == "price":
            assert (
                field_for_label(f"{label} €", locale) == field_for_label(f"{label} (xyz)", locale) == "price"
            )


def test_a_key_is_split_after_a_short_word_too():
    assert split_words("numberOfRooms kWh") == "number Of Rooms kWh"


PIECES = [
    *"0123456789 .,-/€$£#N万億²٣\n\x00(",
    "m",
    " m²",
    " per ",
    "bed",
    "Cr",
    "floor",
    "2024",
    "9" * 50,
    "e9",
]


@given(
    st.lists(st.sampled_from(PIECES), max_size=14).map("".join) | st.text(),
    st.sampled_from(["en", "de", "ja"]),
)
def test_any_text_gives_only_listing_fields(text, language):
    locale = locale_for(language, "NG")
    for field in LISTING_KEYS:
        assert set(normalise.read_field(field, text, locale, text)) <= set(LISTING_KEYS)
    assert field_for_label(text, locale) in (*LISTING_KEYS, None)


@pytest.mark.parametrize("piece", ["1", "1 ", "1.", "111 ", "€", " ", "a", "per ", "1万"])
def test_long_repetitive_text_does_not_hang(piece):
    text, locale = piece * 20_000, locale_for("de")
    assert normalise.find_prices(text, locale) == normalise.find_areas(text, locale) == []
    assert find_counts(text, locale) == {}
    assert normalise.read_date(text, locale) is None


def test_a_building_with_studios_is_no_studio():
    kinds = [
        normalise.read_property_type(text, locale_for("en"))
        for text in ("Studio - 2 Beds", "Studio - 2 Baths")
    ]
    assert kinds == [None, "studio"]
