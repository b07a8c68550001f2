"""The cards in a message, however it is laid out and however its links are wrapped."""

import base64
import json
from contextlib import suppress
from email import message_from_bytes, policy
from email.message import EmailMessage
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from doorstep.extract.mail.links import unwrap
from doorstep.extract.mail.message import read_mail
from doorstep.model import DoorstepError, Hints
from doorstep.profiles import load_profiles
from tests.support.mail import alert, counted, mail_card, message


def url_of(number):
    return f"https://www.portal.co.uk/to-rent/flat-{1000000 + number}"


def read(content):
    return read_mail(content, Hints(), load_profiles()).listings


def encoded(text):
    return base64.urlsafe_b64encode(text.encode()).decode().rstrip("=")


WRAPPERS = [
    counted,
    lambda url: f"https://www.google.com/url?q={quote(url, safe='')}&sa=D",
    lambda url: f"https://eur01.safelinks.protection.outlook.com/?url={quote(url, safe='')}&data=05%7C02",
    lambda url: f"https://ab.r.eu-west-1.awstrack.me/L0/{quote(url, safe=':')}/1/0102-abc/xyz=",
    lambda url: f"https://e.portal.example/c/{encoded(url)}",
    lambda url: f"https://mandrillapp.com/track/click/30/x?p={encoded(json.dumps({'p': {'url': url}}))}",
    lambda url: f"https://urldefense.com/v3/__{url}__;!!abc$",
]
LAYOUTS = {
    "boxes": lambda url, n, price: mail_card(url, n, price),
    "rows": lambda url, n, price: (
        f'<tr><td><a href="{url}">Flat to rent, Number {n} Road</a></td></tr>'
        f"<tr><td><span>£</span><span>{price:,}</span> pcm</td></tr><tr><td>2 bedrooms, {50 + n} m²</td></tr>"
    ),
    "linked rows": lambda url, n, price: (
        f'<tr><td><a href="{url}"><img src="https://img.portal.example/{n}.jpg"></a></td></tr>'
        f'<tr><td><a href="{url}">£{price:,} pcm</a></td></tr>'
        f'<tr><td><a href="{url}">Flat to rent, Number {n} Road</a></td></tr>'
        f"<tr><td>2 bedrooms, {50 + n} m²</td></tr>"
        f'<tr><td>Marketed by <a href="https://www.portal.co.uk/agents/elm-{7000000 + n}">Elm</a></td></tr>'
    ),
    "button last": lambda url, n, price: (
        f"<h3>Flat to rent, Number {n} Road</h3><p>£{price:,} pcm</p><p>2 bedrooms, {50 + n} m²</p>"
        f'<p><a href="{url}">View</a></p>'
    ),
    "lines": lambda url, n, price: (
        f'<a href="{url}">Flat to rent, Number {n} Road</a><br>'
        f"£{price:,} pcm<br>2 bedrooms, {50 + n} m²<br><br>"
    ),
}


@given(st.lists(st.sampled_from(WRAPPERS), max_size=3), st.integers(0, 999))
def test_wrapped_links_are_unwrapped(wrappers, number):
    url = url_of(number)
    for wrap in wrappers:
        url = wrap(url)
    assert unwrap(url, None) == url_of(number)


def test_a_listings_own_link_keeps_the_url_in_its_query():
    url = "https://www.portal.example/flat/12345678?from=https%3A%2F%2Fmail.example%2F"
    assert unwrap(url, None) == url


@pytest.mark.parametrize("layout", LAYOUTS)
@settings(max_examples=12)
@given(prices=st.lists(st.integers(500, 3000), min_size=1, max_size=4))
def test_each_card_keeps_its_own_facts(layout, prices):
    cards = "".join(LAYOUTS[layout](counted(url_of(n)), n, price) for n, price in enumerate(prices))
    found = read(alert(f"<table>{cards}</table>" if "rows" in layout else cards))
    assert [(one.source, one.url, one.price, one.currency, one.bedrooms, one.area_m2) for one in found] == [
        ("portal.co.uk", url_of(n), price, "GBP", 2, 50 + n) for n, price in enumerate(prices)
    ]


@pytest.mark.parametrize("end", [b"\r\n", b"\r", b"  \n"])
def test_a_messages_line_ends_make_no_difference(end):
    content = alert(mail_card(url_of(1)))
    assert [one.url for one in read(content.replace(b"\n", end))] == [url_of(1)]


def test_a_room_needs_no_size():
    [room] = read(alert(f'<div><a href="{url_of(1)}">Double room in a shared house</a><p>£650 pcm</p></div>'))
    assert (room.property_type, room.price) == ("room", 650)


def test_plain_text_gives_the_ids_that_the_portals_profile_would():
    text = (
        "Hallo,\n\nEr zijn 2 nieuwe woningen tot € 1.800.\n\n"
        "Appartement Kinkerstraat\n1053 ED Amsterdam\n€ 1.650 per maand\n62 m², 3 kamers\n"
        "https://www.pararius.nl/appartement-te-huur/amsterdam/0a1b2c3d/kinkerstraat?user=me\n\n"
        "Studio Overtoom\n€ 1.100 per maand\n28 m²\n"
        "<https://www.pararius.nl/studio-te-huur/amsterdam/4e5f6a7b/overtoom>\n\n"
        "Afmelden: https://www.pararius.nl/afmelden/123456789"
    )
    found = read(message(text=text, sender="noreply@pararius.nl"))
    assert [(one.source, one.external_id, one.price, one.area_m2, one.rooms) for one in found] == [
        ("pararius", "0a1b2c3d", 1650, 62, 3),
        ("pararius", "4e5f6a7b", 1100, 28, None),
    ]
    assert "user=" not in found[0].url


def test_a_hidden_unsubscribe_link_is_never_a_cards():
    link = '<a href="https://links.portal.co.uk/ls/click?upn=x">Unsubscribe</a>'
    assert read(message(f"<p>Your search: 2 bedroom flats to rent, up to £1,800 pcm. {link}</p>")) == []


@pytest.mark.parametrize("tail", ["\0", "\x1b[32m", "x" * 3000], ids=["nul", "escape", "long"])
def test_a_link_that_cant_be_stored_is_no_cards(tail):
    found = read(alert(mail_card(counted(url_of(1) + tail)), mail_card(url_of(2))))
    assert [one.url for one in found] == [url_of(2)]


def test_a_forwarded_alert_is_read():
    outer = EmailMessage()
    outer["From"] = "friend@example.com"
    outer.set_content("Have a look.")
    outer.add_attachment(message_from_bytes(alert(mail_card(url_of(1))), policy=policy.default))
    assert [one.url for one in read(outer.as_bytes())] == [url_of(1)]


def test_a_home_behind_hidden_links_has_one_id_in_every_message():
    def sent(token):
        card = mail_card("https://links.portal.co.uk/ls/click?upn=TOKEN")
        for n in range(3):
            card = card.replace("TOKEN", f"{token}{n}", 1)
        [listing] = read(alert(card))
        return listing.source, listing.external_id, listing.price

    assert sent("a") == sent("b")


@pytest.mark.parametrize(
    "card",
    [
        '<a href="https://shop.example/item/12345678">Wool carpet, 12 m²</a><p>£199</p>',
        '<a href="https://bank.example/statement/12345678">Your rent was paid</a><p>£1,500 per month</p>',
        '<a href="https://bank.example/mortgage/12345678">Your offer</a><p>£250,000, 3 bedroom house</p>',
        '<a href="https://stay.example/rooms/12345678">1 bedroom apartment</a><p>£120 per night</p>',
        '<a href="javascript:alert(12345678)">2 bedroom flat to rent</a><p>£1,500 pcm</p>',
    ],
)
def test_other_mail_holds_no_listing(card):
    assert read(alert(f"<div>{card}</div>")) == []


@settings(max_examples=60)
@given(st.data())
def test_a_damaged_message_is_read_or_refused(data):
    content = alert(mail_card(url_of(1)))
    at = data.draw(st.floats(0, 1))
    cut = int(at * len(content))
    with suppress(DoorstepError):
        found = read(content[:cut] + data.draw(st.binary(max_size=12)) + content[cut:])
        assert all(one.source and one.external_id for one in found)


@pytest.mark.parametrize("text", ["--b\n" * 6000, "word " * 300_000], ids=["parts", "text"])
def test_a_message_past_a_limit_says_so(text):
    with pytest.raises(DoorstepError, match="over the limit"):
        read(message(text=text))


def hidden_card(n, price_line):
    link = f"https://links.portal.co.uk/ls/click?upn={n}"
    return (
        f'<table><tr><td><a href="{link}a"><img src="https://img.portal.example/{n}.jpg"></a></td></tr>'
        f"<tr><td>{price_line.format(link=link)}</td></tr><tr><td>2 bedrooms · {50 + n} m²</td></tr>"
        f'<tr><td><a href="{link}b">{n} Elm Road, Leeds</a></td></tr>'
        f'<tr><td><a href="{link}c">Tour Home</a></td></tr></table>'
    )


@pytest.mark.parametrize(
    "criteria",
    [
        "2 bedroom flats, £900 - £1,800 pcm",
        "2+ bedrooms, flat, £1,800 pcm",
        "2 bedroom flats up to £1,800 pcm",
        "2 bedroom flats, £1,800 max",
        "Your search: 2 bedroom flats, £1,800 pcm",
    ],
)
def test_the_searchs_criteria_and_its_suggestions_are_no_homes(criteria):
    head = f'<div><a href="https://links.portal.co.uk/ls/click?upn=search">{criteria}</a></div>'
    cards = [hidden_card(n, f"£1,{n}00 pcm") for n in (1, 2, 3)]
    found = read(alert(head, *cards[:2], "<h2>Similar homes</h2>", cards[2]))
    assert [(one.price, one.address) for one in found] == [
        (1100, "1 Elm Road, Leeds"),
        (1200, "2 Elm Road, Leeds"),
    ]


@pytest.mark.parametrize(
    "old", ['<a href="{link}o"><s>£1,400</s></a>', '<p><a href="{link}o">was £1,400</a></p>']
)
def test_a_price_drop_is_the_same_home_at_its_new_price(old):
    [before] = read(alert(hidden_card(1, "£1,400 pcm")))
    [after] = read(alert(hidden_card(1, '<a href="{link}p">£1,300 pcm</a> ' + old)))
    assert (after.external_id, after.price) == (before.external_id, 1300)


def test_an_alerts_cards_need_no_price_or_size():
    titles = ["New flats are coming to Elm Road", "Sunny and quiet"]
    cards = (f'<div><p>{title}</p><a href="{url_of(n)}">View</a></div>' for n, title in enumerate(titles))
    assert [(one.title, one.url) for one in read(alert(*cards))] == [
        (title, url_of(n)) for n, title in enumerate(titles)
    ]


def test_homes_of_one_size_behind_hidden_links_are_told_apart_by_their_names():
    def sent(street):
        link = "https://links.portal.co.uk/ls/click?upn=1"
        text = f"*{street}* ( {link} )\n*£1,300 per month*\n50 m² · 1 bedroom · Apartment\n"
        [listing] = read(message(text=text))
        return listing.external_id

    assert sent("Kings") != sent("Quays")


def test_xhtml_and_a_link_for_outlook_alone_are_read():
    card = hidden_card(1, f'£1,300 pcm<!--[if mso]><v:rect href="{url_of(1)}"></v:rect><![endif]-->')
    assert [(one.url, one.price) for one in read(message(f"<title/>{card}"))] == [(url_of(1), 1300)]
