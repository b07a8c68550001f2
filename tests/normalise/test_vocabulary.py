import tomllib
from importlib.resources import files

import pytest

from doorstep.model.plain import LISTING_KEYS
from doorstep.normalise import Terms, country_of_host, language_of, languages, locale_for, vocabulary
from doorstep.normalise.areas import M2_PER


def load(language):
    return tomllib.loads((files("doorstep.normalise") / "languages" / f"{language}.toml").read_text("utf-8"))


@pytest.mark.parametrize("language", languages())
def test_a_language_file_uses_only_known_keys(language):
    known = {name: set(table) for name, table in load("en").items() if name != "common"}
    known["labels"] |= set(LISTING_KEYS)
    known["units"] |= set(M2_PER)
    known["price_roles"].add("debt_free")
    known["room_counts"] = set("1234")
    for name, table in load(language).items():
        assert name == "common" or set(table) <= known[name]


@pytest.mark.parametrize("language", languages())
def test_every_page_phrase_is_found(language):
    for name in ("gone", "empty", "blocked", "next_page", "similar"):
        for phrase in load(language)["phrases"][name].split(","):
            assert getattr(vocabulary(language), name).find(f"- {phrase.strip().strip('*')}!"), phrase


def test_terms_match_whole_words_stems_and_endings():
    terms = Terms({"sold": "a", "sold stc": "b", "verkauf*": "c", "*wohnung": "d", "größe": "e"})
    assert terms.meanings("Unsold SOLD-STC Verkaufspreis Dachwohnung Grösse sold") == list("bcdea")
    assert terms.exact("Sold!") == "a"
    assert terms.exact("Sold yesterday") is None


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("nl", "Een ruime woning met uitzicht op het park, dicht bij het centrum van de stad"),
        ("de", "Die Wohnung ist hell und liegt im Zentrum, mit Balkon"),
        ("en", "This flat has a view of the park and is close to the station"),
        ("ja", "駅から近い明るいマンションです"),
        (None, "12 345"),
        (None, "Toronto ON, Ottawa ON, London ON"),
        ("ko", "서울 아파트 매매"),
        ("he", "דירות להשכרה בתל אביב"),
    ],
)
def test_tells_the_language(language, text):
    assert language_of(text) == language


def test_a_locale_follows_from_what_is_known():
    brazil = locale_for("pt-BR")
    assert (brazil.language, brazil.country, brazil.currency, brazil.decimal) == ("pt", "BR", "BRL", ",")
    assert locale_for("en-US").country is None
    assert locale_for(country="fi").language == "fi"
    hosts = ["www.homes.co.uk", "homes.com.ng", "homes.com", "homes.io", "127.0.0.1:80"]
    assert [country_of_host(host) for host in hosts] == ["GB", "NG", None, None, None]
