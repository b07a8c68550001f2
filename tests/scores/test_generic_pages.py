"""The generic reader on real pages, as they were saved and with some of their evidence taken away."""

import hashlib
import json
import re
from urllib.parse import urlsplit

import pytest
from selectolax.lexbor import LexborHTMLParser

from doorstep.extract.page.dom.document import open_document
from doorstep.extract.page.generic import read_generic
from doorstep.normalise import external_id_of, find_prices
from tests.support.needs import score_pages, shared_data


@pytest.fixture(scope="module")
def pages():
    folder = shared_data("pages")
    labels = map(json.loads, (folder / "pages.jsonl").read_text("utf-8").splitlines())
    return [(label, (folder / label["file"]).read_bytes()) for label in labels]


def with_scrambled_classes(content):
    def scramble(attribute):
        names = (b"c" + hashlib.sha256(name).hexdigest()[:6].encode() for name in attribute[1][1:-1].split())
        return b' class="' + b" ".join(names) + b'"'

    return re.sub(rb"""\sclass=("[^"]*"|'[^']*')""", scramble, content)


def without_structured_data(content):
    tree = LexborHTMLParser(content)
    tree.strip_tags(["script", "meta"])
    return re.sub(
        r"""\s(?:item(?:prop|scope|type)(?:="[^"]*")?|[\w:-]+="\[?\{[^"]*")""", "", tree.html
    ).encode()


def url_key(url):
    return urlsplit(url).hostname.removeprefix("www."), external_id_of(url)


@pytest.mark.parametrize("generic", [True, False], ids=["generic", "with profiles"])
def test_scores_of_portals(generic):
    figures = score_pages("pages", generic=generic)
    assert figures["kind_right"] == figures["results_recall"] == figures["next_right"] == 1
    assert figures["results_precision"] >= 0.998
    assert figures["price_right"] == 1
    assert figures["right"] >= 0.995
    assert figures["wrong"] == 0


def test_scores_of_small_sites():
    figures = score_pages("sites")
    assert figures["usable"] >= 0.97
    assert figures["results_precision"] >= 0.99
    assert figures["right"] >= 0.98
    assert figures["wrong"] <= 0.005


@pytest.mark.parametrize("change", [bytes, with_scrambled_classes, without_structured_data])
def test_visible_prices_are_right_and_nothing_is_wrongly_removed(pages, change):
    verdicts = []
    for label, content in pages:
        document = open_document(change(content), label["url"])
        page = read_generic(document)
        if label["kind"] in ("blocked", "listing", "search", "unreadable"):
            assert page.kind not in ("gone", "empty"), label["file"]
        if label["kind"] in ("listing", "search"):
            read = {url_key(listing.url): listing.price for listing in page.listings}
            shown = {float(price.amount) for price in find_prices(document.text, document.locale())}
            for wanted in label["listings"]:
                if wanted.get("price") in shown:
                    price = read.get(url_key(wanted["url"] if label["kind"] == "search" else label["url"]))
                    verdicts.append(price is not None and float(price) == wanted["price"])
    assert len(verdicts) > 100
    assert sum(verdicts) / len(verdicts) >= 0.95
