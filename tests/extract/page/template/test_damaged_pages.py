"""Whatever a portal puts in one card, the others are read."""

import json
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from doorstep.extract.page.reader import listing_id, read_page, source_name
from doorstep.model.plain import plain_page
from doorstep.normalise import problem_with
from doorstep.profiles import load_profiles

CASES = Path(__file__).parent / "cases"
PROFILES = load_profiles()
GOOD = json.loads((CASES / "remax-search" / "page.json").read_text("utf-8"))[0]
ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**63), 2**63) | st.floats(allow_nan=False) | st.text(),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=3,
)


@settings(max_examples=60)
@given(damage=st.dictionaries(st.sampled_from([*GOOD, "canonicalUrl"]), ANY_JSON, min_size=1))
def test_any_value_in_one_card_leaves_the_other_whole(damage):
    content = json.dumps([GOOD, GOOD | {"identifier": "80499999"} | damage]).encode()

    page = read_page(content, "https://remax.fi/myytavat-asunnot/", profiles=PROFILES)

    assert (page.listings[0].external_id, page.listings[0].price) == ("80412345", 189000)
    assert all(
        listing.source and listing.external_id and not problem_with(listing) for listing in page.listings
    )
    json.dumps(plain_page(page), allow_nan=False)


@settings(max_examples=60)
@given(case=st.sampled_from(sorted(CASES.iterdir())), share=st.floats(0, 1))
def test_a_page_cut_short_gives_only_listings_with_their_identity(case, share):
    url = json.loads((case / "case.json").read_text("utf-8"))["url"]
    content = next(case.glob("page.*")).read_bytes()

    page = read_page(content[: int(len(content) * share)], url, profiles=PROFILES)

    assert page.listings or page.kind not in ("search", "listing")
    for listing in page.listings:
        assert listing.source == source_name(listing.url, PROFILES)
        assert listing.external_id == listing_id(listing.url, PROFILES)


def test_a_listing_keeps_its_id_through_a_new_slug_and_a_new_url_scheme():
    urls = [
        "https://www.funda.nl/huur/gouda/huis-44000001-markt-1/",
        "https://funda.nl/detail/huur/gouda/appartement-markt-1-a/44000001/?utm_source=mail#foto",
    ]
    assert {(source_name(url, PROFILES), listing_id(url, PROFILES)) for url in urls} == {
        ("funda", "44000001")
    }


def test_a_portal_without_a_profile_is_named_for_its_host():
    url = "https://www.homes.example/flat/7000001?utm_source=mail"
    assert (source_name(url, PROFILES), listing_id(url, PROFILES)) == ("homes.example", "7000001")
