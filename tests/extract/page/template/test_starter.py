from pathlib import Path

import pytest

from doorstep.extract.page.reader import read_page
from doorstep.extract.page.template.starter import starter_profile
from doorstep.profiles import Profiles, read_profile

CASES = Path(__file__).parent / "cases"
LISTING = """<html lang="en-GB"><title>Flat to rent</title><h1>2 bedroom flat to rent in Hull</h1>
<p class="cost">£800 pcm</p><dl><dt>Bedrooms</dt><dd>2</dd><dt>Size</dt><dd>61 m²</dd></dl>"""


def read_with_its_starter(content, url):
    before = read_page(content, url, profiles=None)
    profile = read_profile(starter_profile(content, url, before), Path("starter.toml"))
    return before, read_page(content, url, profiles=Profiles().plus(profile))


@pytest.mark.parametrize(
    ("content", "url"),
    [
        ((CASES / "own-profile-is-filled-by-the-generic-reader/page.html").read_bytes(), "/to-let"),
        ((CASES / "drifted-cards/page.html").read_bytes(), "/huurwoningen/leiden"),
        (LISTING.encode(), "/to-let/flat-7000001"),
    ],
    ids=["plain cards", "nested cards", "listing"],
)
def test_the_starter_reads_the_same_listings_by_its_own_rules(content, url):
    before, after = read_with_its_starter(content, f"https://www.homes.example{url}")

    def essentials(page):
        return [(one.source, one.external_id, one.title, one.price, one.area_m2) for one in page.listings]

    assert essentials(after) == essentials(before) != []
    assert after.listings[0].origins["price"].startswith("profile: css")
    assert after.drifted == []


def test_a_page_with_nothing_to_read_still_gets_a_valid_starter():
    before, after = read_with_its_starter(b"<div id=app></div>", "http://127.0.0.1:8123/search")
    assert before.kind == after.kind == "unreadable"
