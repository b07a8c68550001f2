"""The ways in which small sites draw a list, each with many results, two and one."""

import pytest

import doorstep

HOMES = [
    ("12 Mill Lane", 850, 2),
    ("4 Church Road", 1195, 3),
    ("90 High Street", 675, 1),
    ("27 Oak Road", 950, 4),
]
CARDS = {
    "site builder": """<div><div><img src="{n}.jpg"></div><div><h2>{address}</h2></div><div><p>Bed</p></div>
        <div><p>{beds}</p></div><div><p>£{price}</p></div>
        <div><a href="/homes/{slug}">Read More</a></div></div>""",
    "blog": """<article><h2><a href="/2026/11/0{n}/{slug}/">{address} – {beds} bed – £{price}pcm</a></h2>
        <p>We are pleased to offer this home close to the station.</p></article>""",
    "script for a link": """<div onclick="location.href='details.php?id=31{n}'"><img src="{n}.jpg">
        <b>{address}</b><i>£{price} per month</i><span>{beds} bedrooms</span></div>""",
    "no picture or id": """<div><a href="/house/{slug}"><h3>{address}</h3></a><p>{beds} bed house</p>
        <p>Rent: £{price} pcm</p><p>Holding deposit £200</p></div>""",
    "typed lines": "<p><strong>{address}</strong> - {beds} BR, 1 BA, £{price}/mo. Water included.</p>",
}


@pytest.mark.parametrize("count", [4, 2, 1])
@pytest.mark.parametrize("design", CARDS)
def test_every_result_is_read(design, count):
    cards = "".join(
        CARDS[design].format(n=n, address=address, price=price, beds=beds, slug=address.replace(" ", "-"))
        for n, (address, price, beds) in enumerate(HOMES[:count], 1)
    )
    markup = f'<html lang="en"><title>Acme</title><div><h1>Properties to rent</h1><div>{cards}</div></div>'
    page = doorstep.parse(markup.encode(), "https://acme.co.uk/vacancies")
    assert page.kind == "search"
    assert [(one.address, one.price, one.bedrooms) for one in page.listings] == HOMES[:count]
