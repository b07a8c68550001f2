"""A sum in toman is kept in rials, ten to the toman."""

from copy import deepcopy

import pytest

import doorstep
from doorstep.model import Listing
from doorstep.normalise import finish, locale_for


def read(body, heading="فروش آپارتمان در تهران", language="fa", domain="ir"):
    page = (
        f'<html lang="{language}"><title>{heading}</title><h1>{heading}</h1>{body}<p>۸۵ متر</p><p>۲ خواب</p>'
    )
    (listing,) = doorstep.parse(page.encode(), f"https://example.{domain}/v/7100777").listings
    return listing


@pytest.mark.parametrize("domain", ["ir", "com"])
@pytest.mark.parametrize(
    "price",
    [
        "۲٬۵۰۰٬۰۰۰٬۰۰۰ تومان",
        "۲،۵۰۰،۰۰۰،۰۰۰ تومان",
        "۲/۵۰۰/۰۰۰/۰۰۰ تومان",
        "قیمت کل: 2,500,000,000 تومن",
        "۲٫۵ میلیارد تومان",
        "۲/۵ ميليارد تومان",
        "۲ میلیارد و ۵۰۰ میلیون تومان",
        "<b>قیمت (تومان)</b> <i>2,500,000,000</i>",
        "<b>۲٬۵۰۰٬۰۰۰٬۰۰۰</b> <i>تومان</i>",
        "قیمت هر متر: ۲۹ میلیون تومان<br>قیمت: ۲۵۰۰ میلیون تومان",
        "2.5 billion Toman",
        "IRT 2,500,000,000",
        "۲۵٬۰۰۰٬۰۰۰٬۰۰۰ ریال",
    ],
)
def test_every_way_to_write_a_price_gives_the_same_rials(price, domain):
    listing = read(f"<p>{price}</p>", domain=domain)
    assert (listing.price, listing.currency, listing.area_m2) == (25 * 10**9, "IRR", 85)


@pytest.mark.parametrize(
    ("price", "currency"), [(25 * 10**8, "IRT"), (25 * 10**8, "IRR"), (25 * 10**9, "IRR")]
)
def test_the_pages_data_does_not_change_a_shown_price(price, currency):
    offer = f'{{"@type": "Product", "offers": {{"price": {price}, "priceCurrency": "{currency}"}}}}'
    listing = read(f'<script type="application/ld+json">{offer}</script><p>۲٫۵ میلیارد تومان</p>')
    assert (listing.price, listing.currency) == (25 * 10**9, "IRR")


@pytest.mark.parametrize(("rent", "rials"), [("۱۲ میلیون تومان", 12 * 10**7), ("توافقی", None)])
def test_a_deposit_is_converted_with_or_without_a_rent(rent, rials):
    listing = read(f"<p>ودیعه: ۳۰۰ میلیون تومان</p><p>اجارهٔ ماهانه: {rent}</p>", "اجاره آپارتمان در تهران")
    assert (listing.price, listing.deposit, listing.currency) == (rials, 3 * 10**9, "IRR")


def test_finishing_twice_converts_once():
    locale = locale_for("fa", "IR", "IRT")
    once = finish(Listing(deposit=300), locale)
    assert once.deposit == 3000
    assert finish(deepcopy(once), locale) == once
