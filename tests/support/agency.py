"""A small agency's site, with cards that no reader could be sure of: two bare sums and a bare number."""

STREETS = ("Mill Lane", "High Street", "Station Road", "Church Walk", "Fen Road", "Market Hill", "West End")
LOAN = '<li><a href="/partners/loans/7700001"><h2>Loan on a 2 bedroom flat</h2></a><p>£1,999</p></li>'


def path_of(number):
    return f"/homes/{4100001 + number}"


def rent_of(number):
    return 700 + 25 * number


def card(number, rent=None, *, style="a", badge=""):
    """The first sum is the deposit, and the bare number the bathrooms."""
    return (
        f'<li class="{style}0">{badge and f"<p class={style}5>{badge}</p>"}'
        f'<a href="{path_of(number)}"><h2>Flat to rent, {STREETS[number % 7]}</h2></a>'
        f'<p class="{style}1">£{2000 + 50 * number:,}</p><p class="{style}2">£{rent or rent_of(number):,}</p>'
        f'<p class="{style}3">{40 + number} m²</p><p class="{style}4">{1 + number % 3}</p></li>'
    )


def results(cards, *, wrap="<ul>{}</ul>", above=""):
    listed = wrap.format("".join(cards))
    return f'<html lang="en-GB"><title>Ely Lettings</title><main><h1>To let</h1>{above}{listed}</main></html>'


def own_page(number, rent=None):
    title = f"Flat to rent, {STREETS[number % 7]}"
    return (
        f'<html lang="en-GB"><title>{title}</title><main><h1>{title}</h1>'
        f'<p class="d">£{2000 + 50 * number:,}</p><p class="r">£{rent or rent_of(number):,}</p>'
        f"<dl><dt>Bedrooms</dt><dd>2</dd><dt>Size</dt><dd>{40 + number} m²</dd></dl>"
        "<h2>Description</h2><p>A bright flat with a balcony, near the station.</p></main></html>"
    )


def publish(server, numbers, *, rents=None, more=(), **options):
    rents = rents or {}
    for number in numbers:
        server.on(path_of(number), own_page(number, rents.get(number)))
    cards = [card(number, rents.get(number), **options) for number in numbers]
    return server.on("/to-let", results([*cards, *more]))
