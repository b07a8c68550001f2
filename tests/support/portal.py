"""A plain portal on a scriptable server, and short ways to crawl and check it."""

from doorstep.collect.crawl.feed import Reach
from doorstep.jobs import once
from doorstep.jobs.pipeline import open_collector

QUICK = {"network": {"delay": 0, "retries": 0}}
BLOCK_PAGE = "<title>Just a moment...</title><h1>Verify you are human</h1><p>Complete the security check.</p>"


def path_of(number):
    return f"/to-rent/flat-{1000000 + number}"


def card(number, price=1500):
    amount = f"<p>£{price:,} pcm</p>" if price else ""
    return (
        f'<li class="result"><a href="{path_of(number)}">'
        f"<h2>2 bedroom flat to rent, Number {number} Road</h2></a>"
        f"{amount}<p>2 bedrooms · {50 + number} m²</p></li>"
    )


def search_page(numbers, *, next_url=None, total=None, price=1500):
    heading = f"{total} properties to rent" if total else "Properties to rent"
    onward = f'<nav><a rel="next" href="{next_url}">Next</a></nav>' if next_url else ""
    cards = "".join(card(number, price) for number in numbers)
    results = f"<ul>{cards}</ul>" if cards else "<p>No results found for your search.</p>"
    return f'<html lang="en-GB"><title>Flats to rent</title><h1>{heading}</h1>{results}{onward}</html>'


def detail_page(number, price=1500, notice=""):
    title = f"2 bedroom flat to rent, Number {number} Road"
    return (
        f'<html lang="en-GB"><title>{title}</title><main>{notice}<h1>{title}</h1><p>£{price:,} pcm</p>'
        f"<dl><dt>Bedrooms</dt><dd>2</dd><dt>Bathrooms</dt><dd>1</dd>"
        f"<dt>Size</dt><dd>{50 + number} m²</dd></dl>"
        "<h2>Description</h2><p>A bright flat with a balcony, near the station.</p></main></html>"
    )


def publish(server, *pages, total=None):
    """Serve each list of numbers as one page of /search, with its detail pages. Returns the search's URL."""
    for position, numbers in enumerate(pages, 1):
        onward = f"/search?page={position + 1}" if position < len(pages) else None
        path = "/search" if position == 1 else f"/search?page={position}"
        server.on(path, search_page(numbers, next_url=onward, total=total))
        for number in numbers:
            server.on(path_of(number), detail_page(number))
    return f"{server.url}/search"


async def crawl(installation, url, *, details=False, max_pages=50, transport=None):
    async with open_collector(installation, transport=transport) as collector:
        feeds = await installation.writing(once.feeds_for, collector, [url], None)
        [run] = await once.crawl(
            collector, feeds, Reach(max_pages=max_pages, details=details), lambda *_: None
        )
    return run


async def check(installation, *, force=True, everything=True, transport=None):
    async with open_collector(installation, transport=transport) as collector:
        return await once.check(collector, force=force, everything=everything, report=lambda *_: None)
