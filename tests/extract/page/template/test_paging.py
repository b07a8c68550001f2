from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from doorstep.extract.page.template.profile_reader import linked_page, numbered_page
from doorstep.profiles import Paging

SEARCH = "https://homes.example/search"
FILTERS = st.lists(st.tuples(st.sampled_from(["city", "type[]", "max"]), st.text(min_size=1)), max_size=4)


@given(filters=FILTERS, total=st.integers(1, 90), size=st.integers(1, 20), first=st.integers(0, 1))
def test_numbered_pages_cover_the_total_and_keep_every_filter(filters, total, size, first):
    paging, url, left = (
        Paging(parameter="page", first=first, size=size),
        f"{SEARCH}?{urlencode(filters)}",
        total,
    )
    while url:
        assert left > 0
        assert [pair for pair in parse_qsl(urlsplit(url).query) if pair[0] != "page"] == filters
        cards = min(size, left)
        left -= cards
        url = numbered_page(url, paging, cards=cards, total=total)
    assert left == 0


@pytest.mark.parametrize(
    ("query", "paging", "cards", "following"),
    [
        ("", Paging(parameter="p", first=0), 9, "p=1"),
        ("p=1", Paging(parameter="p", first=0), 9, "p=2"),
        ("p=x", Paging(parameter="p"), 9, "p=2"),
        ("p=2", Paging(parameter="p", size=10), 9, None),
    ],
)
def test_numbered_pages_without_a_total(query, paging, cards, following):
    assert numbered_page(f"{SEARCH}?{query}", paging, cards=cards, total=None) == (
        following and f"{SEARCH}?{following}"
    )


@pytest.mark.parametrize(
    ("link", "following"),
    [
        ("?page=3", f"{SEARCH}?type=a&type=b&page=3"),
        ("?page=3&type=a&type=b#top", f"{SEARCH}?page=3&type=a&type=b"),
        ("?page=2", None),
        ("https://other.example/search?page=3", None),
        ("javascript:more()", None),
    ],
)
def test_a_link_gets_its_filters_back_and_must_lead_on(link, following):
    assert linked_page(f"{SEARCH}?type=a&type=b&page=2", link) == following
