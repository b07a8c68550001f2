"""Which part of an e-mail's link is the advert's, and which may be the recipient's."""

import string
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from doorstep.extract.mail.message import read_mail
from doorstep.extract.mail.public import public_photo, public_url
from doorstep.model import Hints
from doorstep.model.plain import plain_page
from doorstep.profiles import load_profiles
from tests.support.mail import USER, alert, counted, mail_card

SITE = "https://www.portal.example"
PROFILES = load_profiles()


@pytest.mark.parametrize(
    ("link", "page"),
    [
        ("/flat/12345678?email=me%40example.com&login=Zx81kQ#t=Zx81kQ", "/flat/12345678"),
        ("/flat/12345678;sid=Zx81kQ", "/flat/12345678"),
        ("/flat/12345678/aB3dE5fG7hI9jK1lM3nO5p", "/flat/12345678"),
        ("/flat/12345678/me%40example.com", "/flat/12345678"),
        ("/advert/open?sub=7654321&listing_id=12345678", "/advert/open?listing_id=12345678"),
        ("/te-huur/delft/oude-delft-12?u=Zx81kQ", "/te-huur/delft/oude-delft-12"),
        ("/annonce/lyon/26ABCDE7F1G3?u=1", "/annonce/lyon/26ABCDE7F1G3"),
        ("/email/expose/12345678?u=1", "/email/expose/12345678"),
        ("/room_detail.php?user_id=7654321&room_id=12345678", "/room_detail.php?room_id=12345678"),
        ("/p54321?u=1", "/p54321"),
        ("/s/Ab12Cd34", None),
        ("/flat/aB3dE5fG7hI9jK1lM3nO5p", None),
        ("/76543210/flat/12345678", None),
        ("/users/76543210/homes", None),
        ("/email/76543210", None),
        ("/open.php?id=76543210", None),
        ("/saved-search/76543210", None),
        ("/unsubscribe/76543210", None),
        ("/flat/view?token=12345678", None),
    ],
)
def test_a_link_is_public_only_as_words_and_one_id(link, page):
    assert public_url(SITE + link, PROFILES) == (page and SITE + page)


def test_a_part_of_an_id_is_not_taken_for_the_id():
    cards = (mail_card(f"{SITE}/home/Elm-Road_M12345-6789{n}", n) for n in (1, 2))
    assert len({one.external_id for one in read_mail(alert(*cards), Hints(), PROFILES).listings}) == 2


def test_an_address_that_a_portal_uses_only_in_mail_becomes_its_page():
    link = "https://push.search.is24.de/email/expose/123456789?token=x"
    assert public_url(link, PROFILES) == "https://www.immobilienscout24.de/expose/123456789"


@pytest.mark.parametrize(
    ("source", "photo"),
    [
        ("/1.jpg?w=300&utm_source=mail", "/1.jpg?w=300"),
        ("/1@2x.jpg", "/1@2x.jpg"),
        ("/1.jpg?recipient=7654321", None),
        ("/me%40example.com/1.jpg", None),
    ],
)
def test_a_photo_keeps_only_its_size(source, photo):
    assert public_photo(SITE + source) == (photo and SITE + photo)


PLACES = [
    "{site}/flat/{id}?t={token}",
    "{site}/flat/{id}/{token}",
    "{site}/{token}/flat/{id}",
    "{site}/flat/{id}-{token}",
    "{site}/flat/{id}#{token}",
    "{site}/flat/{id};s={token}",
    "{site}/flat/detail?id={token}&n={id}",
    "{site}/login/{token}?next=%2Fflat%2F{id}",
    "https://{token}@www.portal.example/flat/{id}",
    "https://links.portal.example/c/{token}{id}",
    "https://www.pararius.nl/appartement-te-huur/delft/0a1b2c3d/markt/{token}",
]
TOKENS = st.one_of(
    st.integers(10**7, 10**11).map(lambda number: f"9{number}"),
    st.text(string.ascii_letters + string.digits, min_size=8, max_size=40).map("x7Q2{}".format),
    st.uuids().map(str),
    st.just(quote(USER)),
)


@pytest.mark.parametrize("place", PLACES)
@settings(max_examples=8)
@given(token=TOKENS, count=st.integers(1, 3), is_counted=st.booleans())
def test_no_token_survives_wherever_a_link_holds_it(place, token, count, is_counted):
    links = [place.format(site=SITE, id=12345670 + n, token=token) for n in range(count)]
    cards = [
        mail_card(counted(link) if is_counted else link, n)
        .replace(".jpg", f".jpg?r={token}")
        .replace("m²</p>", f"m²</p><p>Sent to {USER} as {link}</p>")
        for n, link in enumerate(links)
    ]
    footer = f'<p><a href="{SITE}/stop?r={token}">Unsubscribe</a></p>'
    page = read_mail(alert(*cards, footer), Hints(), PROFILES)
    assert page.listings
    assert all(one.url or one.external_id in page.private_links for one in page.listings)
    assert not any(secret in str(plain_page(page)) for secret in (token, USER))
