"""Features that a page shows as badges, list items and labelled facts."""

from datetime import date

from doorstep import parse


def page(url, body):
    html = f'<html lang="de"><head><meta charset="utf-8"></head><body><main>{body}</main></body></html>'
    return parse(html.encode(), f"https://www.example.de/{url}").listings


def advert(facts, extra=""):
    rows = "".join(
        f"<dt>{k}</dt><dd>{v}</dd>" for k, v in (facts | {"Wohnfläche": "60 m²", "Zimmer": 2}).items()
    )
    [listing] = page(
        "expose/81000", f"<h1>Helle Wohnung</h1><p>Musterweg 1, 04109 Leipzig</p><dl>{rows}</dl>{extra}"
    )
    return listing


def test_a_ribbon_marks_only_its_own_card():
    ribbons = ["", "", "<b>Tauschwohnung</b>", "", "", "<button>Wohnungstausch</button>"]
    cards = "".join(
        f'<article><h2><a href="/expose/{81000 + n}">Wohnung am Park</a></h2><p>{700 + n} € Kaltmiete</p>'
        f"<ul><li>{50 + n} m²</li><li>2 Zimmer</li></ul><div>{ribbon}</div></article>"
        for n, ribbon in enumerate(ribbons)
    )
    found = page("wohnungen/leipzig", f"<h1>Wohnungen zur Miete</h1><div>{cards}</div>")
    assert [one.features for one in found] == [{"swap": True} if ribbon else {} for ribbon in ribbons]


def test_a_list_of_features_counts_but_not_what_is_greyed_out_or_linked():
    items = '<li>Balkon</li><li class="feature disabled">Aufzug</li><li><a href="/garten">Mit Garten</a></li>'
    tiles = "<div><div>Garage</div><div>Nein</div></div>"
    listing = advert({"Kaltmiete": "700 €", "Haustiere": "Nein"}, f"<ul>{items}</ul>{tiles}")
    assert listing.features == {"pets": False, "balcony": True, "parking": False}


def test_a_link_or_a_button_states_no_feature_wherever_it_stands_in_its_line():
    menu = '<span>|</span> <a href="/neu">Gesuch aufgeben</a> <span>|</span> <button>Mit Garten</button>'
    listing = advert({"Kaltmiete": "700 €"}, f"<ul><li>Balkon</li></ul><div>{menu}</div>")
    assert listing.features == {"balcony": True}


def test_the_total_and_the_end_date_stand_beside_the_rent():
    listing = advert(
        {"Kaltmiete": "900 €", "Warmmiete": "1.240 €", "frei ab": "01.02.2027", "frei bis": "31.03.2027"}
    )
    assert (listing.price, listing.total_cost, listing.available_until) == (900, 1240, date(2027, 3, 31))
    assert listing.features == {"temporary": True}
