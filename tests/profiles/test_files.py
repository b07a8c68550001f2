import subprocess
import sys

import pytest

from doorstep.model import UsageError
from doorstep.profiles import load_profiles

HEAD = "hosts = ['homes.example']\nlisting_urls = ['/ad/(\\d+)']\n"
SEARCH = HEAD + "[[search]]\ncards = '.card'\n[search.fields]\nurl = 'a @href'\n"


def load(folder, text, name="mine.toml", encoding="utf-8"):
    (folder / name).write_text(text, encoding)
    return load_profiles(folder)


def test_every_shipped_profile_compiles_and_serves_its_own_search_urls():
    profiles = load_profiles()
    assert len(list(profiles)) == 12
    for profile in profiles:
        assert profile.country and profile.language and profile.currency and profile.listing_urls
        for template in profile.search_templates:
            assert profiles.for_url(template.url) is profile
            assert profile.listing_id(template.url) is None


@pytest.mark.parametrize(
    ("url", "name"),
    [
        ("https://WWW.Funda.NL:443/zoeken/huur", "funda"),
        ("https://m.bayut.com/", "bayut"),
        ("https://notfunda.nl/", None),
        ("https://funda.nl.homes.example/", None),
        ("https://funda.nl@homes.example/", None),
        ("https://[broken/", None),
    ],
)
def test_a_profile_serves_its_hosts_and_their_subdomains(url, name):
    assert getattr(load_profiles().for_url(url), "name", None) == name


def test_the_users_profile_wins_by_host(tmp_path):
    profiles = load(tmp_path, "hosts = ['www.funda.nl']\nbrowser = true")
    assert profiles.for_url("https://funda.nl/") is profiles.named("mine")
    assert profiles.named("mine").browser
    assert "funda" not in [profile.name for profile in profiles]


def test_the_users_profile_wins_by_name_and_can_build_on_the_shipped_one(tmp_path):
    profiles = load(tmp_path, "like = 'funda'\nhosts = ['funda.example']", "funda.toml")
    assert profiles.for_url("https://funda.nl/") is None
    assert (
        profiles.named("funda").listing_id("https://funda.example/detail/koop/ede/huis/4400001/") == "4400001"
    )
    assert profiles.named("funda").search_templates == ()
    assert load_profiles().named("funda").hosts == ("funda.nl",)


def test_a_port_tells_local_portals_apart(tmp_path):
    profiles = load(tmp_path, "hosts = ['127.0.0.1:8001']")
    assert profiles.for_url("http://127.0.0.1:8001/").name == "mine"
    assert profiles.for_url("http://127.0.0.1:8002/") is None


def test_a_file_saved_by_notepad_loads(tmp_path):
    assert load(tmp_path, SEARCH.replace("\n", "\r\n"), encoding="utf-8-sig").named("mine").search


def test_a_missing_folder_is_not_created(tmp_path):
    assert load_profiles(tmp_path / "profiles").named("funda")
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("hosts = [", "not valid TOML"),
        ("host = ['a.example']", "host: unknown key. Did you mean hosts?"),
        ("hosts = ['https://a.example/']", "hosts: must list host names"),
        ("hosts = [3]", "hosts[1]: must be text in quotes"),
        (HEAD + "browser = 'yes'", "browser: must be true or false"),
        (HEAD + "country = 'Holland'", "country: must be two capitals"),
        (HEAD + "like = 'parariuss'", "like: no such shipped profile. Did you mean pararius?"),
        (HEAD.replace("(\\d+)", "\\d+"), "listing_urls: needs exactly one (group)"),
        ("hosts = ['a.example']\ngone = '.sold'", "listing_urls: is missing"),
        (
            HEAD + "search_urls = [{transaction = 'rent', url = 'https://a.example/{town}'}]",
            "search_urls[1].url",
        ),
        (HEAD + "[[search]]\ncards = '.card'", "search[1].fields.url: is missing"),
        (HEAD + "[[listing]]", "listing[1].root: needs a CSS selector"),
        (SEARCH + "prise = '.p'", "search[1].fields.prise: unknown key. Did you mean price?"),
        (SEARCH + "price = 'div[['", "search[1].fields.price: 'div[[' is not a CSS selector"),
        (
            SEARCH + "price = ['b', {json = 'a..b'}]",
            "search[1].fields.price[2].json: 'a..b' is not a JMESPath",
        ),
        (SEARCH + "price = {json = 'a | lenght(@)'}", "price.json: JMESPath has no function lenght()"),
        (SEARCH + "price = {json = 'join(a)'}", "price.json: join() takes 2 arguments, not 1"),
        (SEARCH + "price = {css = 'b', regex = '('}", "price.regex: not a regular expression"),
        (SEARCH + "price = {css = 'b', json = 'a'}", "search[1].fields.price: needs exactly one of"),
        (SEARCH + "price = {css = 'b', map = {a = 1}}", "price.map.a: must be text in quotes"),
        (SEARCH + "price = 3", "search[1].fields.price: must be a table"),
    ],
)
def test_a_mistake_is_named_by_file_and_key(tmp_path, text, message):
    with pytest.raises(UsageError) as raised:
        load(tmp_path, text)
    assert str(raised.value).startswith(str(tmp_path / "mine.toml"))
    assert message in str(raised.value)


def test_importing_the_package_loads_nothing_else():
    code = "import sys, doorstep; print([name for name in sys.modules if name.startswith('doorstep')])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "['doorstep']"
