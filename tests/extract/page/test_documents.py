import json
import random
from contextlib import suppress

import pytest

from doorstep.extract.page.data.literal import NotALiteral, read_literal
from doorstep.extract.page.dom.document import LARGEST, MOST_TAGS, open_document
from doorstep.extract.page.generic import (
    MOST_ROWS,
    label_pairs,
    next_url,
    read_card,
    read_generic,
    removal,
    verdict,
)
from doorstep.model import DoorstepError, Hints

URL = "https://www.example.com/homes/"
STATE = {"home": {"price": 950, "street": "Sœur 4"}}
TEXT = json.dumps(STATE)


def opened(markup, url=URL, **options):
    return open_document(markup.encode(), url, **options)


@pytest.mark.parametrize(
    ("name", "markup"),
    [
        ("__NEXT_DATA__", f'<script id="__NEXT_DATA__" type="application/json">{TEXT}</script>'),
        ("store", f'<script id="store" type="application/json"><!--{TEXT}--></script>'),
        ("ng", f'<script id="ng" type="application/json">{TEXT.replace(chr(34), "&q;")}</script>'),
        ("window.MODEL", f"<script>var a = 1; window.MODEL = {TEXT}; start();</script>"),
        ("MODEL", f'<script>window["MODEL"]={TEXT}</script>'),
        ("MODEL", f"<script>window.MODEL = JSON.parse({json.dumps(TEXT)})</script>"),
        ("MODEL", f"<script>window.MODEL = {json.dumps(TEXT)};</script>"),
        ("model", "<script>const model = {home: {price: 950, /* why */ street: 'S\\u0153ur 4',},};</script>"),
        ("dataLayer", f"<script>dataLayer.push({TEXT})</script>"),
        ("data-props", f'<div data-props="{TEXT.replace(chr(34), "&quot;")}"></div>'),
        (":home", f"<x-map :home='{TEXT}'></x-map>"),
        (
            "__NUXT_DATA__",
            '<script id="__NUXT_DATA__" type="application/json">'
            '[["Reactive",1],{"home":2},{"price":3,"street":4},950,"Sœur 4"]</script>',
        ),
        (
            "__NUXT__",
            '<script>__NUXT__=(function(a,b){return {home:{price:a,street:b}}}(950,"Sœur 4"))</script>',
        ),
        (
            "__reactRouterContext",
            "<script>window.__reactRouterContext.streamController.enqueue("
            + json.dumps('[{"_1":2},"home",{"_3":4,"_5":6},"price",950,"street","Sœur 4"]')
            + ")</script>",
        ),
    ],
)
def test_app_state_is_found_by_name(name, markup):
    assert opened(markup).states[name] == STATE


def test_code_inside_a_literal_reads_as_null():
    script = "<script>var config = {start: function () { run({a: 1}); }, price: 950};</script>"
    assert opened(script).states["config"] == {"start": None, "price": 950}


def test_state_that_refers_to_itself_ends():
    script = '<script id="__NUXT_DATA__" type="application/json">[{"self":0,"price":1},950]</script>'
    assert opened(script).states["__NUXT_DATA__"] == {"self": None, "price": 950}


def test_microdata_has_the_shape_of_json_ld():
    markup = """<div itemscope itemtype="https://schema.org/House"><b itemprop="name">Mill</b>
        <p itemprop="offers" itemscope><meta itemprop="price" content="950"></p></div>"""
    offer = {"@type": None, "price": "950"}
    assert opened(markup).microdata == [
        {"@type": "https://schema.org/House", "name": "Mill", "offers": offer}
    ]


def test_visible_text_leaves_out_what_is_hidden():
    markup = """<p>45 m<sup>2</sup></p><p hidden>a</p><p style="display: none">b</p><p class="d-none">c</p>
        <p class="hidden md:block">wide<!-- --> <!-- -->screens</p><script>d</script><select><option>e"""
    assert opened(markup).text == "45 m²\nwide screens"


@pytest.mark.parametrize(
    ("content", "content_type"),
    [
        ("<p>Größe 5 €".encode(), None),
        ("<p>Größe 5 €".encode("utf-8-sig"), None),
        ("<p>Größe 5 €".encode("utf-16"), None),
        ("<p>Größe 5 €".encode("cp1252"), "text/html; charset=ISO-8859-1"),
        ("<p>Größe 5 €".encode(), "text/html; charset=nonsense"),
        ('<meta charset="iso-8859-1"><p>Größe 5 €'.encode("cp1252"), None),
        ('<meta charset="iso-8859-1"><p>Größe 5 €'.encode(), None),  # saved again as UTF-8
        (f"<!--{' ' * 300_000}--><p>Größe 5 €".encode(), None),
        ("<p>Größe 5 €".encode(), "text/html; charset=UTF-8"),
        ("<p>Größe 5 €".encode("utf-8-sig"), "text/html; charset=utf-8"),
        ("<p>Größe 5 €".encode("utf-16"), "text/html; charset=utf-8"),
        ("<p>Größe 5 €".encode().decode("cp1252").encode(), "text/html; charset=utf-8"),
    ],
    ids=range(12),
)
def test_every_usual_encoding_gives_the_same_text(content, content_type):
    assert open_document(content, URL, content_type=content_type).text == "Größe 5 €"


def test_a_stray_byte_in_utf8_spoils_only_itself():
    assert (
        open_document(b"<p>5 \xe2\x82 m", URL, content_type="text/html; charset=utf-8").text == "5 \ufffd m"
    )


@pytest.mark.parametrize(
    ("markup", "url", "hints", "expected"),
    [
        ('<html lang="de-DE">', "https://example.at/", Hints(country="FR"), ("de", "AT", "EUR")),
        ('<html lang="es-MX">', URL, Hints(), ("es", "MX", "MXN")),
        ('<html lang="en-US">', URL, Hints(country="NG"), ("en", "NG", "NGN")),
        ('<html lang="en-US">', URL, Hints(), ("en", None, None)),
        ('<meta name="geo.region" content="CH-ZH">', "https://example.de/", Hints(), ("de", "CH", "CHF")),
        ('<html lang="en"><p>Die Wohnung ist hell und mit Balkon', URL, Hints(), ("de", None, None)),
    ],
)
def test_locale_comes_from_the_page_then_the_domain_then_hints(markup, url, hints, expected):
    locale = opened(markup, url).locale(hints)
    assert (locale.language, locale.country, locale.currency) == expected


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (b" " * (LARGEST + 1), "bytes long"),
        (b"<br>" * (MOST_TAGS + 1), "tags"),
        (b"<div>" * 600, "deep"),
        (b"<div>" * 150_000 + b"</div>" * 150_000, "deep"),
        (b"<p " + b" ".join(b"a%d=1" % n for n in range(150_000)) + b">", "attributes"),
        ("".join(f"<p>Unit {n}: £{900 + n}, 40 m²</p>" for n in range(MOST_ROWS + 1)).encode(), "rows"),
    ],
    ids=["size", "tags", "depth", "great depth", "attributes", "rows"],
)
def test_a_page_past_a_limit_is_refused(content, complaint):
    with pytest.raises(DoorstepError, match=f"{complaint}.*limit"):
        read_generic(open_document(content, URL))


def test_one_card_is_read_alone_and_says_where_each_value_came_from():
    document = opened('<p>£5</p><li><a href="/homes/7100001">Flat</a><p>£950 pcm</p><p>Bedrooms: 2</p></li>')
    listing = read_card(document, document.tree.css_first("li"))
    assert (listing.external_id, listing.price, listing.bedrooms) == ("7100001", 950, 2)
    assert (listing.origins["price"], listing.origins["bedrooms"]) == ("text: £950 pcm", "label: Bedrooms")


def test_labels_pair_with_their_values_in_any_layout():
    document = opened("""<dl><dt>Heating</dt><dd>Gas</dd></dl><p>Tenure: Freehold</p>
        <div><b>3</b><i>Bedrooms</i></div><table><tr><th>Floor<th>Rooms<tr><td>2<td>4</table>""")
    assert label_pairs(document, document.body) == [
        ("Heating", "Gas"),
        ("Tenure", "Freehold"),
        ("Bedrooms", "3"),
        ("Floor", "2"),
        ("Rooms", "4"),
    ]


@pytest.mark.parametrize(
    ("query", "pager", "expected"),
    [
        ("?max=900", '<link rel="next" href="?page=2">', "?max=900&page=2"),
        ("?max=900&page=2", '<a href="?page=1">1</a><b>2</b><a href="?page=3">3</a>', "?max=900&page=3"),
        ("?page=1", '<a href="?page=0">1</a><b>2</b><a href="?page=2">3</a>', "?page=2"),
        ("?offset=20", '<a href="?offset=0">1</a><b>2</b><a href="?offset=40">3</a>', "?offset=40"),
        ("", '<b>1</b><a href="?page=2">2</a><a href="?page=9">»</a>', "?page=2"),
        ("?page=3", '<a href="?page=2">2</a><b>3</b><a href="?page=3">Next</a>', None),
        ("", '<a href="https://elsewhere.example/?page=2">Next</a>', None),
        ("", '<a href="/news/2026">Show more</a>', None),
    ],
)
def test_the_next_page_keeps_the_filters(query, pager, expected):
    assert next_url(opened(pager, URL + query)) == (expected and URL + expected)


def test_verdicts_can_be_asked_for_alone():
    assert verdict(opened("<p>No results found</p>")).kind == "empty"
    assert removal(opened("<h1>Flat</h1><p>This flat has been sold.</p>")).removal_reason == "sold"
    assert removal(opened("<h1>Flat</h1><p>This flat is sold furnished.</p>")) is None


@pytest.mark.parametrize(
    "link",
    [
        "https://maps.example/?center=52.37310,4.89220&zoom=3",
        "https://maps.example/static?markers=color:red%7C52.37310%2C4.89220",
        "https://maps.example/place/Home/@52.37310,4.89220,17z",
    ],
)
def test_a_map_link_places_a_home_and_a_drawing_does_not(link):
    drawing = '<svg><path d="M12.3456,7.8901 L13.3456,8.8901"/></svg>'
    property = f"<h1>Flat to rent</h1><p>€ 950 per month</p><p>2 bedrooms</p><p>60 m²</p>{drawing}"
    [placed] = read_generic(opened(f'{property}<a href="{link}">Map</a>', URL + "7100001")).listings
    [unplaced] = read_generic(opened(property, URL + "7100001")).listings
    assert (placed.latitude, placed.longitude, unplaced.latitude) == (52.3731, 4.8922, None)


def test_any_json_object_reads_the_same_as_a_script_literal():
    chance = random.Random(1)

    def text():
        return "".join(chance.choices("ab $.-:,{}'\"\\\n/é", k=chance.randrange(5)))

    def value(depth):
        plain = [text(), chance.randrange(-9, 999), 1.5, True, None]
        return chance.choice([*plain, members(depth - 1), [value(depth - 1)]] if depth else plain)

    def members(depth):
        return {text(): value(depth) for _ in range(chance.randrange(4))}

    for _ in range(500):
        written = json.dumps(wanted := members(2), indent=chance.choice([None, 1]))
        assert read_literal(f"{written};") == (wanted, len(written))


def test_any_jumble_of_tokens_is_read_or_refused():
    chance = random.Random(2)
    tokens = [*"{}[](),:; ", '","', '"a"', "'}'", "a", "1", "//", "\n", '"']
    for _ in range(3000):
        jumble = "{" + "".join(chance.choices(tokens, k=chance.randrange(14))) + "}"
        with suppress(NotALiteral):
            value, end = read_literal(jumble)
            assert isinstance(value, dict)
            assert end <= len(jumble)


def test_a_long_list_of_adverts_with_no_boxes_is_read_whole():
    simulated = '<h3><a href="/homes/{}">House in Elm Road</a></h3><p>£{},000</p><p>3 bedrooms</p><hr>'
    listings = "".join(simulated.format(7100100 + number, 200 + number) for number in range(80))
    page = read_generic(opened(f"<h1>Homes for sale</h1><div>{listings}</div>"))
    assert [listing.price for listing in page.listings] == list(range(200_000, 280_000, 1000))
