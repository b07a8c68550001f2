import pytest

from doorstep.profiles import load_profiles, search_urls

PROFILES = load_profiles()
ENDPOINT = "https://remax.fi/wp-content/themes/blocksy-child/property_search_LINEAR.php"


def urls(city, country, transaction):
    return {found.source: found.url for found in search_urls(PROFILES, city, country, transaction)}


def test_a_city_gets_every_portal_of_its_country():
    found = urls(" Den  Haag", "nl", "rent")
    assert set(found) == {"funda", "huurwoningen", "huurzone", "kamernet", "pararius"}
    assert found["pararius"] == "https://www.pararius.nl/huurwoningen/den-haag"
    assert set(urls("Den Haag", "NL", "sale")) == {"funda", "pararius"}


def test_a_portal_that_names_its_cities_serves_only_those():
    assert set(urls("dubai", None, "rent")) == {"bayut", "propertyfinder"}
    assert set(urls("Sharjah", "AE", "rent")) == {"bayut"}
    assert urls("Amsterdam", None, "rent") == urls("Dubai", "US", "rent") == urls("?", "NL", "rent") == {}


def test_a_city_stays_text_in_the_url():
    assert urls("Järvenpää&x=1", "FI", "sale")["remax-fi"].endswith("=J%C3%A4rvenp%C3%A4%C3%A4%26x%3D1")
    assert urls("../a?b", "NL", "sale")["pararius"] == "https://www.pararius.nl/koopwoningen/a-b"


@pytest.mark.parametrize(
    ("url", "fetched"),
    [
        (
            "https://remax.fi/myytavat-asunnot/?location=Espoo",
            f"{ENDPOINT}?property-type=asunnot&location=Espoo",
        ),
        ("https://remax.fi/myytavat-asunnot?property-type=tontit", f"{ENDPOINT}?property-type=tontit"),
        (f"{ENDPOINT}?page=2", f"{ENDPOINT}?page=2"),
        ("https://remax.fi/kohde/espoo/olari/rivitalo/1", "https://remax.fi/kohde/espoo/olari/rivitalo/1"),
    ],
)
def test_a_search_page_is_fetched_from_its_endpoint_with_its_filters(url, fetched):
    assert PROFILES.for_url(url).fetch_url(url) == fetched
