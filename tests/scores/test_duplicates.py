"""Duplicate detection on real adverts."""

import json
import random
from collections import defaultdict
from itertools import combinations

import pytest

from benchmarks.fit_matching import cross_validated, fitted, read_listings, read_set
from doorstep import parse
from doorstep.installation import open_installation
from doorstep.match.model.weights import default_model
from doorstep.settings import Settings
from doorstep.store.batches import batches
from doorstep.store.schema.history import listings
from tests.support.listings import rows, store
from tests.support.marks import sqlite_only
from tests.support.needs import score, shared_data

DELFT = {
    "funda": "funda/search-delft-rent-2026-07.html",
    "pararius": "pararius/search-delft-rent-2026-07.html",
    "huurwoningen": "huurwoningen/search-delft-2026-07.html",
    "directwonen": "directwonen/search-delft-2026-07.html",
    "huizenvinder": "huizenvinder/search-delft-2026-07.html",
    "rentola": "rentola/search-delft-2026-07.html",
}


def test_precision_and_f1_with_the_default_settings():
    figures = score("duplicates")
    assert figures["tallinn"]["precision"] >= 0.98
    assert figures["tallinn"]["f1"] >= 0.88
    assert figures["levallois"]["precision"] >= 0.99
    assert figures["levallois"]["f1"] >= 0.975


def test_the_default_model_is_what_its_command_fits():
    model = fitted([read_set(shared_data("duplicates") / name) for name in ("levallois", "tallinn")])
    assert default_model().start == pytest.approx(model.start, abs=0.02)
    assert default_model().weights == pytest.approx(model.weights, abs=0.02)


def test_on_streets_that_the_fit_never_saw():
    sets = [read_set(shared_data("duplicates") / name) for name in ("levallois", "tallinn")]
    merged = [sets[1].label(pair) for pair in cross_validated(sets)["tallinn"]]
    assert merged.count(True) / len(merged) >= 0.98
    assert 2 * merged.count(True) / (len(merged) + len(sets[1].labels)) >= 0.87


def f1_in_order(folder, name, seed, batch_size):
    labelled, adverts = (read(shared_data("duplicates") / name) for read in (read_set, read_listings))
    order = list(range(len(adverts)))
    if seed:
        random.Random(seed).shuffle(order)
    with open_installation(folder / f"{seed}-{batch_size}", settings=Settings()) as installation:
        for batch in batches(order, batch_size):
            store(installation, *(adverts[n] for n in batch), via="file")
        properties = defaultdict(list)
        for n, row in zip(order, rows(installation, listings), strict=True):
            properties[row.property_id].append(n)
    merged = [
        labelled.label(pair) for members in properties.values() for pair in combinations(sorted(members), 2)
    ]
    return 2 * merged.count(True) / (len(merged) - merged.count(None) + sum(labelled.labels.values()))


@pytest.mark.parametrize("name", ["tallinn", "levallois"])
def test_the_order_of_arrival_barely_matters(tmp_path, name):
    figures = [f1_in_order(tmp_path, name, seed, size) for seed, size in ((0, 500), (1, 100), (2, 10))]
    assert max(figures) - min(figures) < 0.01


@sqlite_only
@pytest.mark.parametrize("order", [list(DELFT), list(reversed(DELFT))], ids=["forwards", "backwards"])
def test_in_delft_the_real_duplicates_merge_and_the_look_alikes_do_not(installation, order):
    pages = shared_data("pages")
    labels = map(json.loads, (pages / "pages.jsonl").read_text(encoding="utf-8").splitlines())
    urls = {label["file"]: label["url"] for label in labels}
    for portal in order:
        store(installation, *parse((pages / DELFT[portal]).read_bytes(), urls[DELFT[portal]]).listings)

    def properties(words, *conditions):
        found = rows(installation, listings, *conditions)
        return [row.property_id for row in found if words in f"{row.address} {row.title}"]

    [on_funda] = properties("Vlamingstraat 33", listings.c.url.contains("funda"))
    assert properties("", listings.c.property_id == on_funda) == [on_funda] * 3
    for street, price, adverts in (("Noordeinde", 1330, 6), ("Nijhofflaan", 1180, 3)):
        found = properties(street, listings.c.price == price)
        assert found == [found[0]] * adverts
    assert set(properties("Mercuriusweg 65")).isdisjoint(properties("Mercuriusweg 117"))
    assert properties("Mercuriusweg 65") and properties("Mercuriusweg 117")
