import json
from random import Random

import pytest

from doorstep import parse
from doorstep.extract.page.navigation import is_general_page

SITE = "https://agent.example"


def searches(body, language="en"):
    page = parse(f'<html lang="{language}"><body>{body}</body></html>'.encode(), f"{SITE}/")
    return [(one.url.removeprefix(SITE), one.transaction) for one in page.searches]


def menu(*links):
    return "<nav>" + "".join(f'<a href="{url}">{label}</a>' for url, label in links) + "</nav>"


@pytest.mark.parametrize(
    ("language", "rent", "sale", "decoys"),
    [
        ("en", "To let", "For sale", ["Sell your property", "Landlords", "Renting guide", "Our location"]),
        ("nl", "Te huur", "Te koop", ["Woning verkopen", "Huur opzeggen", "Garages te huur"]),
        ("de", "Mietwohnungen", "Kaufen", ["Stellenangebote", "Immobilie verkaufen", "Gewerbe mieten"]),
        ("fr", "Location", "À vendre", ["Vendre", "Gestion locative", "Location vacances"]),
        ("fi", "Vuokra-asunnot", "Myytävät asunnot", ["Vuokrattavat toimitilat"]),
        ("el", "Ενοικιάσεις", "Πωλήσεις", ["Εκτίμηση ακινήτου"]),
        ("ar", "شقق للإيجار", "عقارات للبيع", ["أضف عقارات"]),
        ("ja", "賃貸物件を探す", "中古住宅を買う", ["不動産を売る"]),
    ],
)
def test_lists_are_told_from_services_by_their_labels_alone(language, rent, sale, decoys):
    links = [*((f"/p{number}", label) for number, label in enumerate(decoys)), ("/r", rent), ("/b", sale)]
    assert set(searches(menu(*links), language)) == {("/r", "rent"), ("/b", "sale")}


@pytest.mark.parametrize(
    ("body", "first"),
    [
        ('<a href="/x"><img alt="Te huur"></a>', ("/x", "rent")),
        ('<a href="/x?tool=immomakler&amp;art=miete"><i></i></a>', ("/x?tool=immomakler&art=miete", "rent")),
        ('<li><a href="javascript:;">Te huur</a><ul><li><a href="/w">Woningen</a></ul></li>', ("/w", "rent")),
        ('<a href="/x">Koop en huur aanbod</a>', ("/x", None)),
        ('<iframe src="//youtube.com/embed/a"></iframe><iframe src="/widget"></iframe>', ("/widget", None)),
        ('<iframe src="/a" width="0"></iframe><iframe src="/b/c" width="100%"></iframe>', ("/b/c", None)),
        ('<script>menu = [{"href": "\\/for-sale"}]</script>', ("/for-sale", "sale")),
        (menu(("/for-rent/flat-4100771", "Flat to rent"), ("/for-rent", "All")), ("/for-rent", "rent")),
    ],
)
def test_a_list_is_found_however_it_is_linked(body, first):
    assert searches(body)[0] == first


def test_odd_links_never_fail_and_give_only_web_addresses():
    dice, parts = Random(1), [*"/?#%[]:&= ", "//", "http://", "rent", "koop", "賃貸", "javascript:", "%zz"]
    for _ in range(50):
        links = [["".join(dice.choices(parts, k=5)) for _ in "ul"] for _ in range(10)]
        assert all(url.startswith(("/", "http")) for url, _ in searches(menu(*links)))


def test_front_pages_and_pages_about_the_firm_are_general():
    paths = ["/", "/nl/", "/index.php", "/over-ons", "/to-rent", "/?type=rent", "/leeds", "/agents/x/rentals"]
    assert [is_general_page(SITE + path) for path in paths] == [True] * 4 + [False] * 4


def test_parse_prints_them(doorstep, tmp_path):
    (file := tmp_path / "home.html").write_text(menu(("/to-let", "To let")))
    printed = json.loads(doorstep("parse", file, "--url", SITE).stdout)
    assert printed["searches"] == [{"url": f"{SITE}/to-let", "transaction": "rent"}]


def test_a_link_that_holds_a_comment_is_named_by_its_picture():
    assert searches(menu(("/homes", '<!-- icon --><img alt="To let">'))) == [("/homes", "rent")]
