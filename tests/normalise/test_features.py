"""What an advert's words state."""

import random
import tomllib
from copy import deepcopy
from datetime import date
from decimal import Decimal

import pytest

from doorstep.model import FEATURES, Listing
from doorstep.model.scams import SIGNS
from doorstep.normalise import finish, languages, locale_for
from doorstep.normalise.features import FEATURE_FIELDS
from doorstep.normalise.features.wordings import FOLDER


def read(language="en", country=None, **values):
    listing = Listing(**{"transaction": "rent", "price": Decimal(900), "price_period": "month"} | values)
    return finish(listing, locale_for(language, country, "EUR"))


def stated(listing):
    """As `balcony -pets`."""
    values = listing.features | {name: getattr(listing, name) for name in FEATURE_FIELDS}
    return {("" if value else "-") + name for name, value in values.items() if value is not None}


# Each has a thing that is there, one that is not, and a rule on pets.
IN_EVERY_LANGUAGE = {
    "ar": "شقة مع شرفة، بدون مصعد. ممنوع الحيوانات",
    "bg": "Апартамент с балкон, без асансьор. Не се допускат домашни любимци.",
    "cs": "Byt s balkonem, bez výtahu. Zvířata nejsou povolena.",
    "da": "Lejlighed med altan, ingen elevator. Husdyr er ikke tilladt.",
    "de": "Wohnung mit Südbalkon, Aufzug nicht vorhanden. Haustiere sind leider nicht erlaubt.",
    "el": "Διαμέρισμα με μπαλκόνι, χωρίς ασανσέρ. Δεν επιτρέπονται κατοικίδια.",
    "en": "Flat with a balcony. There is no lift. Sorry, no smokers or pets.",
    "es": "Piso con terraza, sin ascensor. No se admiten mascotas.",
    "et": "Korter rõduga, lift puudub. Lemmikloomad ei ole lubatud.",
    "fa": "آپارتمان با بالکن، بدون آسانسور. حیوان خانگی ممنوع.",
    "fi": "Asunnossa on parveke, ei hissiä. Lemmikit kielletty.",
    "fr": "Appartement avec balcon, pas d'ascenseur. Les animaux ne sont pas acceptés.",
    "he": "דירה עם מרפסת, ללא מעלית. אסור בעלי חיים",
    "hi": "फ्लैट में बालकनी है। लिफ्ट नहीं है। पालतू जानवरों की अनुमति नहीं है।",
    "hr": "Stan s balkonom, bez lifta. Kućni ljubimci nisu dozvoljeni.",
    "hu": "Erkélyes lakás, lift nincs. Kisállat nem hozható.",
    "id": "Apartemen dengan balkon, tanpa lift. Tidak boleh membawa hewan peliharaan.",
    "it": "Appartamento con balcone, senza ascensore. Non sono ammessi animali.",
    "ja": "バルコニー付き。エレベーターなし。ペット不可。",
    "ko": "베란다 있음. 엘리베이터 없음. 반려동물 불가.",
    "lt": "Butas su balkonu, lifto nėra. Gyvūnai neleidžiami.",
    "lv": "Dzīvoklis ar balkonu, bez lifta. Mājdzīvnieki nav atļauti.",
    "nl": "Woning met dakterras, geen lift. Huisdieren zijn niet toegestaan.",
    "no": "Leilighet med balkong, ikke heis. Dyrehold er ikke tillatt.",
    "pl": "Mieszkanie z balkonem, brak windy. Bez zwierząt.",
    "pt": "Churrasqueira no terraço, sem elevador. Não são permitidos animais.",
    "ro": "Apartament cu balcon, fără lift. Nu se acceptă animale de companie.",
    "ru": "Квартира с балконом, лифта нет. Без животных.",
    "sk": "Byt s balkónom, bez výťahu. Zvieratá nie sú povolené.",
    "sl": "Stanovanje z balkonom, brez dvigala. Hišni ljubljenčki niso dovoljeni.",
    "sv": "Lägenhet med balkong, hiss saknas. Husdjur är inte tillåtna.",
    "th": "ห้องมีระเบียง ไม่มีลิฟต์ ห้ามเลี้ยงสัตว์",
    "tr": "Balkonlu daire, asansör yok. Evcil hayvan kabul edilmez.",
    "uk": "Квартира з балконом, без ліфта. Без тварин.",
    "vi": "Căn hộ có ban công, không có thang máy. Không cho nuôi thú cưng.",
    "zh": "带阳台，无电梯，不可养宠物。",
}


@pytest.mark.parametrize("language", languages())
def test_every_language_is_read(language):
    assert stated(read(language, description=IN_EVERY_LANGUAGE[language])) == {"balcony", "-lift", "-pets"}


@pytest.mark.parametrize("language", languages())
def test_every_language_words_every_subject_with_known_keys(language):
    tables, english = (
        tomllib.loads((FOLDER / f"{name}.toml").read_text("utf-8")) for name in (language, "en")
    )
    assert {*FEATURES, *FEATURE_FIELDS, "total_cost", "available_until"} <= tables.keys() <= english.keys()
    assert tables.pop("cues").keys() <= english["cues"].keys()
    tables.pop("lists", None)
    roles = {role for table in tables.values() for role in table}
    assert roles <= {"names", "places", "topics", "headline", "no", "none", "unsure"}


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("en", "No agency fees, private garden and off-street parking", "garden parking"),
        ("en", "No smokers, pets or sharers", "-pets -sharers"),
        ("en", "No deposit pets welcome", "pets"),
        ("en", "Not pet friendly", "-pets"),
        ("en", "Cats OK. No dogs.", ""),
        ("en", "Use of a shared garden, close to the rose garden, street parking", ""),
        ("en", "A mid terrace house in Welwyn Garden City, with a Juliet balcony", ""),
        ("en", "No balcony, but a large terrace", "balcony"),
        ("en", "Near the student quarter, for students or young professionals only", ""),
        ("en", "Furnished or unfurnished", ""),
        ("en", "The room has a double bed and a desk", "furnished"),
        ("en", "There is space for a double bed and a desk", ""),
        ("en", "Rent includes water, gas and electricity", "bills_included"),
        ("en", "Bills are not included", "-bills_included"),
        ("en", "Maximum stay of 6 months", "temporary"),
        ("en", "Minimum stay of 6 months. Available to move in from 04 May 2027", ""),
        ("en", "A retirement flat for the over 55s", "seniors_only"),
        ("en", "We are looking for a flat with a garden", "wanted"),
        ("en", "We are looking for a tenant for our flat with a garden", "garden"),
        ("en", "I am looking for a room mate. We are looking for the right fit for our home.", ""),
        ("en", "Are you looking for a flat with a lift? Call us.", ""),
        ("en", "A three bedroom house, ideal for students", "sharers"),
        ("en", "A studio, ideal for students", ""),
        ("de", "Kein WBS erforderlich", "-permit_required"),
        ("de", "WBS nicht erforderlich", "-permit_required"),
        ("de", "Nur mit Wohnberechtigungsschein", "permit_required"),
        ("de", "Ohne Balkon und Aufzug", "-balcony -lift"),
        ("de", "Kindergarten, Gemeinschaftsgarten und Fahrradstellplatz", ""),
        ("de", "Tauschwohnung mit Aufzug. Ich suche eine Wohnung mit Balkon.", "swap lift"),
        ("de", "Nur an Studenten, zur Zwischenmiete", "students_only temporary"),
        ("de", "850 € zzgl. Nebenkosten, nicht WG-geeignet", "-bills_included -sharers"),
        ("de", "Die Heizkosten sind in den Nebenkosten enthalten", ""),
        ("de", "Ruhige LageBalkon vorhanden", "balcony"),
        ("es", "Se alquila sin muebles Se admiten mascotas", "-furnished pets"),
        ("es", "El piso no tiene ascensor. Garaje no hay.", "-lift -parking"),
        ("de", "Im Haus gibt es keinen Aufzug", "-lift"),
        ("ru", "Отсутствует лифт", "-lift"),
        ("ja", "敷金なし エレベーター", "lift"),
        ("es", "Cocina amueblada, jardín comunitario", ""),
        (
            "nl",
            "Niet geschikt voor woningdelers, huisvestingsvergunning verplicht",
            "-sharers permit_required",
        ),
        ("pt", "This flat is in the centre and has a lift for you, with no garage", "lift -parking"),
    ],
)
def test_a_description(language, text, expected):
    assert stated(read(language, description=text)) == set(expected.split())


@pytest.mark.parametrize(
    ("title", "expected"),
    [
        ("Paar sucht 2-Zimmer-Wohnung mit Balkon", "wanted"),
        ("Nachmieter für helle Wohnung gesucht", ""),
        ("Nachmieterin 2-Zimmer-Wohnung gesucht", ""),
        ("Wohnung gesucht? Hier ist sie", ""),
        ("Helle Wohnung - WG-Gesucht.de", ""),
        ("TAUSCH: 2 Zimmer", "swap"),
    ],
)
def test_a_title(title, expected):
    assert stated(read("de", title=title)) == set(expected.split())


@pytest.mark.parametrize(
    ("label", "value", "expected"),
    [
        ("Haustiere", "Nein", "-pets"),
        ("Haustiere", "Ja", "pets"),
        ("Haustiere erlaubt", "Nach Vereinbarung", ""),
        ("petsAllowed", False, "-pets"),
        ("no_pets", True, "-pets"),
        ("no_pets", False, ""),
        ("Kein Balkon", True, "-balcony"),
        ("Balkon/Terrasse", "nicht vorhanden", "-balcony"),
        ("Balkon", "8 m²", "balcony"),
        ("parking_spaces", 0, "-parking"),
        ("Parking", "Ask agent", ""),
        ("Garden", "Communal", ""),
        ("Lift", "-", ""),
        ("Ausstattung", "Keller, Personenaufzug, Tiefgarage", "lift parking"),
        ("search", "https://example.com/?q=balcony", ""),
    ],
)
def test_a_labelled_fact(label, value, expected):
    assert stated(read("de", attributes={label: value})) == set(expected.split())


def test_a_fact_outranks_the_description_and_its_words_are_kept():
    listing = read(
        "de", attributes={"Haustiere": "Nein"}, description="Hunde willkommen. Leider ohne Aufzug."
    )
    assert listing.features == {"pets": False, "lift": False}
    assert listing.feature_words == {"pets": "Haustiere: Nein", "lift": "ohne Aufzug"}


def test_a_sale_has_no_terms_of_a_let():
    listing = read(
        "es", transaction="sale", description="Ideal para alquiler turístico. Permuta: sí. Con ascensor."
    )
    assert stated(listing) == {"lift"}


def test_what_was_given_stays():
    listing = read(features={"pets": True}, furnished=False, description="No pets. Furnished.")
    assert (stated(listing), listing.feature_words) == ({"pets", "-furnished"}, {})


def test_a_country_is_read_in_each_of_its_languages():
    assert stated(read("de", "CH", title="Sous-location, meublé")) == {"temporary", "furnished"}


@pytest.mark.parametrize(
    ("values", "total"),
    [
        ({"attributes": {"Warmmiete": "1.240 €"}}, 1240),
        ({"attributes": {"totalRent": 1100.5}}, Decimal("1100.5")),
        ({"description": "Die Warmmiete beträgt ca. 1.150 €."}, 1150),
        ({"description": "900 € kalt, 1.080 € warm"}, 1080),
        ({"description": "Total move-in cost: €3600"}, None),
        ({"description": "Schön warm. Kaution 1.800 €"}, None),
        ({"attributes": {"Warmmiete": "1.240 €"}, "transaction": "sale"}, None),
    ],
)
def test_the_stated_total(values, total):
    assert read("de", **values).total_cost == total


@pytest.mark.parametrize(
    ("values", "end", "is_temporary"),
    [
        (
            {"attributes": {"frei bis": "31.03.2027"}, "available_from": date(2027, 2, 1)},
            date(2027, 3, 31),
            True,
        ),
        ({"description": "Frei vom 01.02.2027 bis zum 30. Juni 2027."}, date(2027, 6, 30), True),
        ({"description": "Available until the end of June"}, None, True),
        (
            {"attributes": {"frei bis": "31.01.2030"}, "available_from": date(2027, 2, 1)},
            date(2030, 1, 31),
            None,
        ),
        ({"description": "Besichtigung von 10.30 bis 12.30 Uhr"}, None, None),
        ({"description": "Besichtigungen vom 3.5. bis 5.5.2027"}, None, None),
    ],
)
def test_the_end_date(values, end, is_temporary):
    listing = read("de", **values)
    assert (listing.available_until, listing.features.get("temporary")) == (end, is_temporary)


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("en", "Short let until 31 March 2027."),
        ("en", "Sublet through March 31, 2027."),
        ("es", "Alquiler de temporada hasta el 31 de marzo de 2027."),
        ("fr", "Sous-location jusqu'au 31 mars 2027."),
        ("it", "Affitto transitorio fino al 31 marzo 2027."),
        ("nl", "Onderhuur tot 31-03-2027"),
    ],
)
def test_an_end_date_after_the_name_of_a_short_let(language, text):
    listing = read(language, description=text)
    assert (listing.available_until, listing.features) == (date(2027, 3, 31), {"temporary": True})


def test_any_jumble_is_read_once_and_quoted_from_itself():
    chance = random.Random(20)
    words = " ".join(IN_EVERY_LANGUAGE.values()).split()
    words += [
        *":-?.()\n✓²",
        "until",
        "bis",
        "31.03.2027",
        "warm",
        "1.240 €",
        "0",
        "İ",
        "ß",
        "suche",
        "frei",
    ] * 6
    for _ in range(400):
        text = " ".join(chance.choices(words, k=chance.randint(1, 25)))
        locale = locale_for(chance.choice(["en", "de", "ja", "ru"]))
        listing = finish(Listing(title=text, price=Decimal(900)), locale)
        assert listing.features.keys() <= listing.feature_words.keys() <= {*FEATURES, *FEATURE_FIELDS, *SIGNS}
        assert all(quote in " ".join(text.split()) for quote in listing.feature_words.values())
        assert finish(deepcopy(listing), locale) == listing
