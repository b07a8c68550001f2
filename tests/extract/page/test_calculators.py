"""A calculator with no form, heading, slider or class name gives the advert none of its sums."""

import pytest

import doorstep

SALE, RENT = "House for sale in Leeds", "Flat to rent in Leeds"
FACTS = "<ul><li>3 bedrooms</li><li>96 m²</li></ul>"

ROWS = {
    "spans": "<div><span>{}</span><span>{}</span></div>",
    "colons": "<p>{}: {}</p>",
    "terms": "<dl><dt>{}</dt><dd>{}</dd></dl>",
    "paragraphs": "<p>{}</p><p>{}</p>",
}
CALCULATORS = {
    "full": "Price=£250,000; Deposit=£25,000; Interest rate=4.5%; Term=25 years; =£1,251 per month",
    "result first": "=£1,251 pcm; Loan amount=£225,000; Deposit=£25,000; Rate=4.5%",
    "no rate": "Deposit=£34,000; Monthly repayment=£1,701",
    "totals": "You borrow=£306,000; Interest=4.5%; Total cost=£510,000; Monthly payment=£1,701",
}


def rows(text, row=ROWS["spans"]):
    pairs = (pair.split("=") for pair in text.split("; "))
    return "".join(row.format(label, value) if label else f"<p>{value}</p>" for label, value in pairs)


def read(heading, body, language="en", domain="co.uk"):
    page = f'<html lang="{language}"><title>{heading}</title><h1>{heading}</h1>{body}'
    (listing,) = doorstep.parse(page.encode(), f"https://www.example.{domain}/homes/7100777").listings
    return listing


def sums(listing):
    return listing.price, listing.deposit, listing.service_charge, listing.transaction


@pytest.mark.parametrize("row", ROWS.values(), ids=ROWS)
@pytest.mark.parametrize("calculator", CALCULATORS.values(), ids=CALCULATORS)
@pytest.mark.parametrize(
    ("layout", "price"),
    [
        ("<p>£340,000</p>{facts}<div>{rows}</div>", 340000),
        ("<p>£340,000</p>{rows}{facts}", 340000),
        ("<div>{rows}</div><p>£340,000</p>{facts}", 340000),
        ("{facts}<aside><p>£340,000</p>{rows}</aside>", 340000),
        ("<p>Price on request</p>{facts}<div>{rows}</div>", None),
    ],
    ids=["below", "unboxed", "above", "in the price's box", "on request"],
)
def test_a_calculators_sums_are_not_the_adverts(layout, price, calculator, row):
    listing = read(SALE, layout.format(facts=FACTS, rows=rows(calculator, row)))
    assert sums(listing) == (price, None, None, "sale")


@pytest.mark.parametrize("layout", ["{own}{facts}<div>{rows}</div>", "{facts}{own}<div>{rows}</div>"])
def test_a_let_keeps_its_rent_and_deposit(layout):
    own = "<p>£1,100 pcm</p><p>Deposit: £1,269</p>"
    listing = read(RENT, layout.format(own=own, facts=FACTS, rows=rows(CALCULATORS["full"])))
    assert sums(listing) == (1100, 1269, None, "rent")


@pytest.mark.parametrize("heading", [RENT, "Mill Lane, Leeds"])
def test_a_let_that_mentions_interest_has_no_calculator(heading):
    own = rows("=£1,100 pcm; Deposit=£1,269; Interest on late payment=3%")
    assert sums(read(heading, f"{FACTS}<div>{own}</div>")) == (1100, 1269, None, "rent")


def test_a_table_of_facts_with_a_loan_keeps_its_price_and_charges():
    own = rows("Price=£340,000; Service charge=£90 per month; Mortgage=£1,701 per month; Interest=4.5%")
    assert sums(read(SALE, f"{FACTS}<div>{own}</div>")) == (340000, None, 90, "sale")


@pytest.mark.parametrize("layout", ["<p>Negotiable</p><div>{}</div>", "<div>{}<p>Negotiable</p></div>"])
def test_a_negotiable_price_stays_beside_a_payment_plan(layout):
    plan = rows("Price=£340,000; Initial deposit=£34,000; Instalments=£1,701 per month")
    assert sums(read(SALE, FACTS + layout.format(plan))) == (340000, None, None, "sale")


def test_a_price_well_above_the_heading_stays_beside_an_offer_of_credit():
    offer = "<div><p>£340,000</p><p>Need a mortgage?</p><p>Borrow with us</p></div>" + "<p>Share</p>" * 12
    page = f"<title>{SALE}</title>{offer}<h1>{SALE}</h1>{FACTS}"
    assert doorstep.parse(page.encode(), "https://example.co.uk/homes/7100777").listings[0].price == 340000


ABROAD = [
    (
        "de",
        "de",
        "Haus kaufen",
        "Preis auf Anfrage",
        "Kaufpreis=300.000 €; Eigenkapital=60.000 €; Sollzins=3,5 %; Monatliche Rate=1.100 €",
    ),
    (
        "fr",
        "fr",
        "Maison à vendre",
        "Prix sur demande",
        "Montant=240 000 €; Apport=60 000 €; Taux=3,5 %; =1 100 € / mois",
    ),
    (
        "es",
        "es",
        "Casa en venta",
        "Precio a consultar",
        "Precio=300.000 €; Ahorro aportado=60.000 €; Plazo=30 años; Tu cuota=1.100 €/mes",
    ),
    (
        "nl",
        "nl",
        "Huis te koop",
        "Prijs op aanvraag",
        "Koopsom=€ 300.000; Eigen geld=€ 60.000; Rente=3,5%; =€ 1.100 per maand",
    ),
    (
        "pl",
        "pl",
        "Dom na sprzedaż",
        "Zapytaj o cenę",
        "Cena=900 000 zł; Wkład własny=180 000 zł; Oprocentowanie=7%; =4 800 zł/mies.",
    ),
    (
        "it",
        "it",
        "Villa in vendita",
        "Prezzo su richiesta",
        "Prezzo=€ 300.000; Importo del mutuo=€ 240.000; Tasso=3,5%; =€ 1.100/mese",
    ),
    (
        "pt",
        "com.br",
        "Casa à venda",
        "Preço sob consulta",
        "Valor=R$ 500.000; Entrada=R$ 100.000; Juros=10%; =R$ 3.900/mês",
    ),
    (
        "en",
        "com",
        "House for sale",
        "Call for price",
        "Home price=$400,000; Down payment=$80,000; Principal & interest=$2,023; Taxes=$310; Total=$2,333/mo",
    ),
]


@pytest.mark.parametrize("shown", [True, False], ids=["priced", "on request"])
@pytest.mark.parametrize(("language", "domain", "heading", "on_request", "calculator"), ABROAD)
def test_a_calculator_is_known_in_other_languages(language, domain, heading, on_request, calculator, shown):
    body = f"<p>{'€ 345.000' if shown else on_request}</p>{FACTS}<div>{rows(calculator)}</div>"
    assert sums(read(heading, body, language, domain)) == (345000 if shown else None, None, None, "sale")


def test_a_calculators_price_gives_way_to_one_far_down_the_page():
    body = f"<div>{rows(CALCULATORS['full'])}</div>{FACTS}" + "<p>Share</p>" * 60 + "<p>£340,000</p>"
    assert sums(read(SALE, body)) == (340000, None, None, "sale")
