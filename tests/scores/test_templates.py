"""A template learned from every other card of each real results page, tried on the rest."""

import json
from collections import Counter

import pytest

from doorstep.extract.page.dom.document import open_document
from doorstep.extract.page.layout.slots import CardPage
from doorstep.extract.page.reader import read_by_template, read_document, read_uncorrected
from doorstep.extract.page.template.design import cards_by, learn_design, texts_by
from doorstep.extract.page.template.learned import Learned, Template
from doorstep.extract.page.template.meanings import value_in
from tests.support.needs import shared_data


def opened(markup, url):
    return open_document(markup.encode(), url, content_type="text/html; charset=utf-8")


def without(page, cards):
    """The page's markup, once these cards and the data that repeats them are gone."""
    for _, box in cards:
        page.view.screen.nodes[box].decompose(recursive=False)
    page.view.document.tree.strip_tags(["script"])
    return page.view.document.tree.html


def halved(folder):
    for label in map(json.loads, next(folder.glob("*.jsonl")).read_text("utf-8").splitlines()):
        if label["kind"] == "search":
            document = open_document((folder / label["file"]).read_bytes(), label["url"])
            page = read_uncorrected(document, Template(), profiles=None).page
            if isinstance(page, CardPage) and len(page.cards) >= 6:
                yield label, page, learn_design(page.view, page.cards[::2]), page.cards[1::2]


@pytest.mark.parametrize("name", ["pages", "sites"])
def test_the_other_half_is_read_as_the_generic_reader_reads_it(name):
    counts, differing = Counter(), []
    for label, page, design, unseen in halved(shared_data(name)):
        template, url = Template(Learned([design])), label["url"]
        found = {card.box for card in cards_by(design, page.view)}
        counts.update(pages=1, cards=len(unseen), found=sum(box in found for _, box in unseen))
        for listing, box in unseen:
            for field, text in (texts_by(design, page.view, box) or {}).items():
                if (value := value_in(page.view, text, field)) is not None:
                    counts.update(values=1, same=value == getattr(listing, field))

        half = without(page, page.cards[::2])
        alone = read_document(opened(half, url), profiles=None)
        taught = read_by_template(opened(half, url), template, profiles=None).page
        differing += [(label["file"], lost) for lost in lost_from(alone, taught)]

        last = unseen[-1][0]
        single = without(page, unseen[:-1])
        for how, used in (("alone", Template()), ("carried", template)):
            read = read_by_template(opened(single, url), used, profiles=None).page
            homes = [(one.external_id, one.price) for one in read.listings]
            counts[how] += read.kind == "search" and homes == [(last.external_id, last.price)]
    assert differing == []
    assert counts["pages"] >= 25
    assert counts["found"] / counts["cards"] >= 0.9
    assert counts["same"] / counts["values"] >= 0.97
    assert counts["carried"] > counts["alone"]


def lost_from(alone, taught):
    """Whatever the generic reader gives that the templated reading lacks, or has otherwise."""
    if alone.kind != "search":
        return []
    outline = [(one.kind, one.next_url, one.total, len(one.listings)) for one in (alone, taught)]
    if outline[0] != outline[1]:
        return [outline]
    return [
        (one.external_id, field)
        for one, other in zip(alone.listings, taught.listings, strict=True)
        for field in one.__slots__
        if field != "origins" and getattr(one, field) not in (None, getattr(other, field))
    ]
