from decimal import Decimal

import pytest
from babel.numbers import format_currency
from hypothesis import given
from hypothesis import strategies as st

from doorstep.normalise import find_prices, is_on_request, locale_for, read_number, read_price


@pytest.mark.parametrize(
    ("country", "text", "amount", "currency", "period"),
    [
        ("NG", "₦45M", 45_000_000, "NGN", None),
        ("GB", "Two bed flat, 475 pw", 475, None, "week"),
        ("GB", "£900 off-street parking", 900, "GBP", None),
        ("GB", "Off Mill Lane £900", 900, "GBP", None),
        ("DE", "900 € Preis pro m²: 12 €", 900, "EUR", None),
        ("NG", "N 2.5m per annum", 2_500_000, "NGN", "year"),
        ("NG", "Flat #12, rent #2.5m, caution N200k", 2_500_000, "NGN", None),
        ("NG", "$40,000 per annum approx. ₦58,000,000", 40_000, "USD", "year"),
        ("NG", "₦2 - 3M", 2_000_000, "NGN", None),
        ("NL", "€ 1.250,- /mnd", 1250, "EUR", "month"),
        ("NL", "€ 350.000 k.k.", 350_000, "EUR", None),
        ("NL", "€ 950 120 m²", 950, "EUR", None),
        ("NL", "3 € 1.250", 1250, "EUR", None),
        ("NL", "Eerdere huurprijs € 1.400 Huurprijs € 1.300 per maand", 1300, "EUR", "month"),
        ("NL", "€ 3.500 per maand (geen servicekosten)", 3500, "EUR", "month"),
        ("DE", "495.000,00 €", 495_000, "EUR", None),
        ("DE", "1.100 € Warmmiete 900 € Kaltmiete", 900, "EUR", None),
        ("DE", "1,2 Mio. €", 1_200_000, "EUR", None),
        ("CH", "CHF 2’450.–", 2450, "CHF", None),
        ("FR", "189\u202f000 € 3 pièces", 189_000, "EUR", None),
        ("FR", "T3 65 m2 189 000 € soit 2 907 €/m²", 189_000, "EUR", None),
        ("FR", "950 € CC/mois", 950, "EUR", "month"),
        ("FI", "Myyntihinta 80 000 € Velaton hinta 120 000 €", 120_000, "EUR", None),
        ("FI", "30 129,33 €", Decimal("30129.33"), "EUR", None),
        ("AE", "AED 1,199,999", 1_199_999, "AED", None),
        ("AE", "٨٥٬٠٠٠ درهم سنوياً", 85_000, "AED", "year"),
        ("IN", "1.2 Cr", 12_000_000, None, None),
        ("IN", "₹45 Lac EMI ₹32k", 4_500_000, "INR", None),
        ("IN", "Rs. 12,50,000/-", 1_250_000, "INR", None),
        ("PK", "Rs 45 - 60 Lakh", 4_500_000, "PKR", None),
        ("JP", "1億2,000万円", 120_000_000, "JPY", None),
        ("JP", "8.5万円 管理費 5000円", 85_000, "JPY", None),
        ("GB", "£450 pw", 450, "GBP", "week"),
        ("GB", "2 bed flat £1,200 pcm", 1200, "GBP", "month"),
        ("GB", "Was £320,000 now £300,000", 300_000, "GBP", None),
        ("GB", "Added this week £300,000", 300_000, "GBP", None),
        ("GB", "£1,200 pcm Deposit £1,384", 1200, "GBP", "month"),
        ("GB", "Deposit: £1,384 Rent: £1,200", 1200, "GBP", None),
        ("GB", "Monthly rent: 1,200", 1200, None, "month"),
        ("US", "Est. $2,310/mo $389,000", 389_000, "USD", None),
        ("US", "$1,500 - $2,100/mo", 1500, "USD", "month"),
        ("AU", "$650 per week", 650, "AUD", "week"),
        ("MX", "$ 250,000 USD", 250_000, "USD", None),
        ("BR", "Condomínio R$ 650 R$ 1,2 milhões", 1_200_000, "BRL", None),
        ("ZA", "R 1 250 000", 1_250_000, "ZAR", None),
        ("SE", "2 495 000 kr 3 200 kr/mån", 2_495_000, "SEK", None),
        ("DK", "12.500 kr. pr. md.", 12_500, "DKK", "month"),
        ("PL", "2 800 zł/mc + czynsz 600 zł", 2800, "PLN", "month"),
        ("HU", "64,9 M Ft", 64_900_000, "HUF", None),
        ("RU", "12,5 млн ₽", 12_500_000, "RUB", None),
        ("CN", "411万 48,123元/平", 4_110_000, None, None),
        ("CN", "2万人看过 5800元/月", 5800, "CNY", "month"),
        ("KR", "매매 11억 5,000", 1_150_000_000, None, None),
        ("KR", "3억 2,000만원", 320_000_000, "KRW", None),
        ("VN", "62,5 tr/m² 4,15 tỷ", 4_150_000_000, None, None),
        ("VN", "12 triệu/tháng", 12_000_000, None, "month"),
        ("TH", "4.5 ล้านบาท", 4_500_000, "THB", None),
        ("KZ", "31 500 000 〒", 31_500_000, "KZT", None),
        ("BD", "Tk 1,15,00,000", 11_500_000, "BDT", None),
        ("CO", "$1.250'000.000", 1_250_000_000, "COP", None),
        ("GB", "£125 per person per week", 125, "GBP", "week"),
    ],
)
def test_reads_the_asking_price(country, text, amount, currency, period):
    price = read_price(text, locale_for(country=country))
    assert (price.amount, price.currency, price.period) == (amount, currency, period)


@pytest.mark.parametrize(
    ("country", "text", "role"),
    [
        ("NG", "₦850,000 per square meter", "per_area"),
        ("NG", "₦ 1,200,000/sqm", "per_area"),
        ("DE", "12,50 €/m²", "per_area"),
        ("DE", "Preis pro m²: 4.100 €", "per_area"),
        ("NL", "€ 180 per m² per jaar", "per_area"),
        ("GB", "£500 deposit", "deposit"),
        ("NL", "Servicekosten € 75 per maand", "service_charge"),
        ("GB", "Previous price £320,000", "old"),
        ("GB", "-£15,000", "other"),
        ("GB", "↓ £10k", "other"),
        ("US", "Est. payment $2,310/mo", "mortgage"),
        ("DE", "12,90 € Miete pro m²", "per_area"),
        ("DE", "13,40 € Miete/m² 62 m²", "per_area"),
        ("US", "$500 off your first month", "discount"),
        ("NL", "€ 5.000 korting", "discount"),
    ],
)
def test_other_sums_are_never_the_price(country, text, role):
    locale = locale_for(country=country)
    assert [price.role for price in find_prices(text, locale)] == [role]
    assert read_price(text, locale) is None


@pytest.mark.parametrize(
    "text", ["Price on request", "3 bedrooms", "85 m²", "try 3 times", "12.03.2024", "£0"]
)
def test_text_without_a_price(text):
    assert read_price(text, locale_for(country="GB")) is None


@pytest.mark.parametrize("text", ["Open until 6 pm", "Viewing at 10:30 pm", "120 weekly views", "3 per week"])
def test_a_number_with_a_period_is_not_always_a_rent(text):
    assert find_prices(text, locale_for(country="GB")) == []


def test_price_on_request_is_recognised():
    assert is_on_request("Prijs op aanvraag", locale_for("nl"))
    assert not is_on_request("€ 1.200", locale_for("nl"))


def test_a_span_points_into_the_original_text():
    text = "Größe İ ½ – 1.250 € / Monat warm"
    (price,) = find_prices(text, locale_for("de"))
    assert text[slice(*price.span)] == "1.250 € / Monat"


def test_only_the_locale_settles_three_digits_after_a_mark():
    assert read_number("1.250", locale_for("de")) == 1250
    assert read_number("1.250", locale_for("en")) == Decimal("1.25")
    assert read_number("-1,5", locale_for("en")) == Decimal("-1.5")


TAGS = "en_US en_GB en_IN en_NG de_DE de_CH fr_FR nl_NL es_ES pt_BR it_IT pl_PL fi_FI sv_SE cs_CZ tr_TR ru_RU"


@given(st.sampled_from(TAGS.split()), st.decimals(1, 10**10, places=2))
def test_any_formatted_sum_reads_back(tag, amount):
    locale = locale_for(*tag.split("_"))
    price = read_price(format_currency(amount, locale.currency, locale=tag), locale)
    assert (price.amount, price.currency) == (amount, locale.currency)
