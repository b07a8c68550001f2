"""Fits the generic reader's weights on labelled pages, and measures them on sites that were left out.

python -m benchmarks.fit_reading           # cross-validate
python -m benchmarks.fit_reading --write   # and replace src/doorstep/extract/page/weights.toml

Each page is read once, and its features are kept. The fit works on those alone.
"""

import argparse
import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch
from zlib import crc32

import numpy as np

from doorstep.extract.page import generic, search_page
from doorstep.extract.page.dom.document import open_document
from doorstep.extract.page.dom.links import link_target
from doorstep.extract.page.dom.view import View
from doorstep.extract.page.fields.claims import ENOUGH, Claim, Claims
from doorstep.extract.page.fields.conclusion import conclude, price_votes, transaction_votes
from doorstep.extract.page.layout.kind import ListingEvidence
from doorstep.extract.page.weights import FILE, WEIGHTS, Signs, read_weights
from doorstep.model import Hints, Listing, Page

PRIOR_FILE = Path(__file__).with_name("reading_prior.toml")
PRIOR = read_weights(PRIOR_FILE)
FEATURES = list(PRIOR)
CASES = Path(__file__).parents[1] / "tests/extract/page/pages"
FOLDS = 5
PULL_OF_FACTORS, PULL_OF_SIGNS = 150.0, 4.0  # towards the prior; a factor moves by its logarithm
SHARPNESS = 6  # a vote goes to the most support. Here a value's chance grows with this power of its support
STEPS = 400
FIXED = ("advert.id", "advert.headline_price")  # the least that makes a page an advert is measured in these
FIELDS = ("price", "area_m2", "bedrooms", "rooms", "bathrooms", "transaction", "property_type")
HEADER = "# The generic reader's weights. Written by `python -m benchmarks.fit_reading --write`."

Weights = dict[str, float]
Values = dict[str, Any]


@dataclass
class LabelledPage:
    site: str | None  # None for a test case, which is in every fit and in no score
    content: bytes
    url: str
    hints: Hints
    kind: str
    listings: dict[str | int, Values]  # by link, or by place on the page

    def read(self) -> Page:
        return generic.read_generic(open_document(self.content, self.url), self.hints)

    def pairs(self, page: Page) -> Iterator[tuple[Values, Listing | None]]:
        linked = {link_target(one.url).listing: one for one in page.listings if one.url}
        read = dict(enumerate(page.listings)) | linked
        return ((wanted, read.get(key)) for key, wanted in self.listings.items())


class Camp(NamedTuple):
    """One value in a vote, with the strongest claim of each kind that backs it."""

    is_right: bool
    claims: list[Claim]


class Examples(NamedTuple):
    votes: list[tuple[list[Camp], float]]  # each with how much it counts
    kinds: list[tuple[Signs, bool]]  # and whether the page is one advert


def real_pages(folder: Path) -> Iterator[LabelledPage]:
    for label in map(json.loads, (folder / "pages.jsonl").read_text("utf-8").splitlines()):
        prices = label.get("prices", {})
        listings: dict[str | int, Values] = defaultdict(dict)
        rows = [{"url": url, "price": price} for url, price in prices.items()] if type(prices) is dict else []
        for row in rows + label.get("listings", []) if label["kind"] in ("search", "listing") else ():
            key = link_target(row["url"]).listing if label["kind"] == "search" else 0
            listings[key] |= {name: row[name] for name in FIELDS if row.get(name, "?") != "?"}
        if type(prices) is list:
            listings |= {place: {"price": price} for place, price in enumerate(prices) if price != "?"}
        content = (folder / label["file"]).read_bytes()
        yield LabelledPage(label["portal"], content, label["url"], Hints(), label["kind"], listings)


def test_cases() -> Iterator[LabelledPage]:
    for case in sorted(CASES.iterdir()):
        expected = json.loads((case / "expected.json").read_text("utf-8"))
        request, rows = expected["request"], enumerate(expected.get("listings", []))
        listings = {place: {name: row[name] for name in FIELDS if name in row} for place, row in rows}
        content, hints = next(case.glob("page.*")).read_bytes(), Hints(**request.get("hints", {}))
        yield LabelledPage(None, content, request["url"], hints, expected.get("kind", ""), listings)


def is_right(field: str, wanted: Any, value: Any) -> bool:
    if type(wanted) is list:
        return any(is_right(field, one, value) for one in wanted)
    if value is None or not isinstance(wanted, int | float):
        return value == wanted
    return abs(float(value) - wanted) <= {"area_m2": max(1, wanted / 100), "price": 0.5}.get(field, 0)


def examples_in(labelled: LabelledPage) -> Examples:
    votes: dict[int, dict[str, list[Claim]]] = {}

    def concluding(reading: View, claims: Claims, url: str | None) -> Listing:
        listing = conclude(reading, claims, url)
        decided_apart = {
            "price": price_votes(claims),
            "transaction": transaction_votes(reading, claims, listing),
        }
        votes[id(listing)] = claims.by_field | decided_apart
        return listing

    with (
        patch.object(generic, "conclude", concluding),
        patch.object(search_page, "conclude", concluding),
        patch.object(generic, "is_one_listing", wraps=generic.is_one_listing) as contest,
    ):
        page = labelled.read()
    examples = Examples([], [])
    for wanted, listing in labelled.pairs(page):
        for field, value in wanted.items() if listing else ():
            if claims := votes[id(listing)].get(field):
                # A page's cards are alike, so together they count less than as many pages would.
                examples.votes.append((camps_of(field, value, claims), len(labelled.listings) ** -0.5))
    if contest.call_args and labelled.kind in ("search", "listing"):
        as_listing: ListingEvidence
        as_listing, as_list = contest.call_args.args
        examples.kinds.append(({**as_listing.signs, **as_list}, labelled.kind == "listing"))
    return examples


def camps_of(field: str, wanted: Any, claims: list[Claim]) -> list[Camp]:
    """The first is for leaving the field empty, which is right where no claim is."""
    strongest: dict[Any, dict[str, Claim]] = defaultdict(dict)
    for claim in sorted(claims, key=lambda claim: claim.weight):
        strongest[claim.value][claim.evidence.origin] = claim
    camps = [Camp(is_right(field, wanted, value), list(kinds.values())) for value, kinds in strongest.items()]
    return [Camp(not any(camp.is_right for camp in camps), []), *camps]


def fitted_factors(votes: list[tuple[list[Camp], float]]) -> np.ndarray:
    """The logarithm of what each weight is multiplied by, so that right values most likely win."""
    camps = [(number, camp) for number, (camps, _) in enumerate(votes) for camp in camps]
    terms = [(number, claim) for number, (_, camp) in enumerate(camps) for claim in camp.claims or [None]]
    vote_of, camp_of = (np.array([number for number, _ in rows]) for rows in (camps, terms))
    before = np.array([claim.weight if claim else ENOUGH for _, claim in terms])
    shown = np.array(
        [[bool(one) and name in one.evidence.features for name in FEATURES] for _, one in terms], float
    )
    are_right = np.array([camp.is_right for _, camp in camps])
    counts = np.array([count for _, count in votes])[vote_of]
    change = np.zeros(len(FEATURES))
    for _ in range(STEPS):
        weights = before * np.exp(shown @ change)
        support = np.bincount(camp_of, weights)
        odds = support**SHARPNESS
        chance, if_right = (one / np.bincount(vote_of, one)[vote_of] for one in (odds, odds * are_right))
        by_camp = counts * SHARPNESS * (chance - if_right) / support
        change -= (shown.T @ (by_camp[camp_of] * weights) + PULL_OF_FACTORS * change) / (10 * PULL_OF_FACTORS)
    return change


def fitted_signs(kinds: list[tuple[Signs, bool]]) -> np.ndarray:
    """What is added to each weight, by logistic regression."""
    sides = np.array([-1 if name.startswith("list.") else 1 for name in FEATURES])
    shown = np.array([[signs.get(name, 0) for name in FEATURES] for signs, _ in kinds], float) * sides
    is_free = np.array([name not in FIXED for name in FEATURES])
    answers, prior = np.array([is_listing for _, is_listing in kinds]), np.array(list(PRIOR.values()))
    pull = PULL_OF_SIGNS * np.maximum(np.abs(shown).max(axis=0), 1) ** 2  # a count's weight is small
    change = np.zeros(len(FEATURES))
    for _ in range(STEPS):
        chances = 1 / (1 + np.exp(-shown @ (prior + change)))
        change -= is_free * (shown.T @ (chances - answers) + pull * change) / (10 * pull)
    return change


def fitted(examples: list[Examples]) -> Weights:
    factors = fitted_factors([vote for one in examples for vote in one.votes])
    signs = fitted_signs([kind for one in examples for kind in one.kinds])
    weights = np.array(list(PRIOR.values())) * np.exp(factors) + signs
    return {name: round(float(weight), 3) for name, weight in zip(FEATURES, weights, strict=True)}


def tally(pages: list[LabelledPage], weights: Weights) -> Counter[str]:
    counts = Counter[str]()
    with patch.dict(WEIGHTS, weights):
        for labelled in pages:
            page = labelled.read()
            counts.update(pages=1, kinds=page.kind == labelled.kind)
            for wanted, listing in labelled.pairs(page):
                for field, value in wanted.items():
                    read = getattr(listing, field, None)
                    right = listing is not None and is_right(field, value, read)
                    counts.update(fields=1, right=right, wrong=not right and read is not None)
    return counts


def report(how: str, counts: Counter[str]) -> None:
    print(
        f"{how:24} kinds right {counts['kinds']} of {counts['pages']}; of {counts['fields']} fields,"
        f" {counts['right']} right and {counts['wrong']} wrong"
    )


def weights_text(weights: Weights) -> str:
    """The prior's file, with its comments, and the new weights."""
    values = iter(weights.values())
    body = PRIOR_FILE.read_text(encoding="utf-8").partition("\n")[2]
    return f"{HEADER}\n" + re.sub(r"(?m)(?<= = )[\d.]+", lambda _: str(next(values)), body)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--write", action="store_true")
    options = parser.parse_args()
    real = [page for name in ("pages", "sites") for page in real_pages(options.data / name)]
    pages = [*real, *test_cases()]
    with patch.dict(WEIGHTS, PRIOR):
        examples = [examples_in(page) for page in pages]
    weights = fitted(examples)
    if options.write:
        FILE.write_text(weights_text(weights), encoding="utf-8")
    folds = [page.site and crc32(page.site.encode()) % FOLDS for page in pages]
    unseen = Counter[str]()
    for fold in range(FOLDS):
        others = fitted([one for one, own in zip(examples, folds, strict=True) if own != fold])
        unseen += tally([page for page, own in zip(pages, folds, strict=True) if own == fold], others)
    report("fitted on all", tally(real, weights))
    report(f"{FOLDS}-fold, by site", unseen)
    report("not fitted", tally(real, PRIOR))


if __name__ == "__main__":
    main()
