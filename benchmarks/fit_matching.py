"""Fits the default matching model on labelled listings, and measures it on listings that it never saw.

python -m benchmarks.fit_matching           # cross-validate
python -m benchmarks.fit_matching --write   # and replace src/doorstep/match/model/default_model.toml
"""

import argparse
import csv
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from itertools import combinations
from pathlib import Path
from zlib import crc32

from doorstep.match import blocks as blocks_module
from doorstep.match.evidence import Levels
from doorstep.match.groups import group
from doorstep.match.model.fit import fit
from doorstep.match.model.weights import DEFAULT_MODEL, Model, model_text, read_model
from doorstep.match.sketch import Sketch, sketch_of
from doorstep.match.survey import Survey, survey, weigh
from doorstep.model import Listing
from doorstep.settings.sections import MatchingSettings

PRIOR = read_model(Path(__file__).with_name("matching_prior.toml").read_text(encoding="utf-8"))
PULL = 8.0
ROUNDS = 3  # who is a rival depends on the weights, so the fit is repeated
FOLDS = 5
# Levels that the others of their field are measured from, and those that the labels would mislead on:
# Levallois labels a pair as different only within one agency, and neither set spans much of a city.
FIXED = {
    ("rooms", "same"),
    ("portal", "different"),
    ("listed", "at other times"),
    ("rooms", "different"),
    ("price", "within 15%"),
    ("title", "different"),
    ("description", "only boilerplate"),
    ("rivals", "none"),
    ("look-alikes", "a few"),
    *(key for key in PRIOR.weights if key[0] in ("agent", "basis", "rarity")),
}
COMMENT = """The default matching model. Each weight adds to the log-odds that two adverts show one home.
Written by `python -m benchmarks.fit_matching --write`, from benchmarks/matching_prior.toml."""
TYPES = {
    "price": Decimal,
    "bedrooms": int,
    "floor": int,
    "listed_at": lambda text: datetime.fromisoformat(text).replace(tzinfo=UTC),
} | dict.fromkeys(("rooms", "bathrooms", "area_m2", "latitude", "longitude"), float)

Pair = tuple[int, int]


@dataclass
class LabelledSet:
    name: str
    sketches: list[Sketch]
    labels: dict[Pair, bool]
    unlabelled: bool | None  # what a pair without a label is: different, or unknown

    def label(self, pair: Pair) -> bool | None:
        return self.labels.get(pair, self.unlabelled)

    def folds(self) -> list[int]:
        """By street, or else by agency; every advert of a home goes where its first does."""
        names = [one.address.name or one.agent.partition(" ")[0] or str(one.id) for one in self.sketches]
        for a, b in sorted(pair for pair, same in self.labels.items() if same):
            names[b] = names[a]
        return [crc32(name.encode()) % FOLDS for name in names]


def table(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def read_listings(folder: Path) -> list[Listing]:
    return [
        Listing(**{name: TYPES.get(name, str)(text) for name, text in row.items() if text})
        for row in table(folder / "listings.csv")
    ]


def read_set(folder: Path) -> LabelledSet:
    listings = read_listings(folder)
    ids = {(listing.source, listing.external_id): n for n, listing in enumerate(listings)}
    sketches = [sketch_of(listing) for listing in listings]
    for n, sketch in enumerate(sketches):
        sketch.id = n
    if (folder / "truth.csv").exists():
        properties = defaultdict(list)
        for row in table(folder / "truth.csv"):
            properties[row["cluster"]].append(ids[row["source"], row["external_id"]])
        same = {pair: True for property in properties.values() for pair in combinations(sorted(property), 2)}
        return LabelledSet(folder.name, sketches, same, False)
    labels = {}
    for row in table(folder / "pairs.csv"):
        a, b = sorted(ids[row[f"source_{side}"], row[f"external_id_{side}"]] for side in "ab")
        labels[a, b] = row["same"] == "1"
    return LabelledSet(folder.name, sketches, labels, None)


def surveyed(model: Model, sketches: list[Sketch]) -> dict[int, Survey]:
    blocks = defaultdict(list)
    for sketch in sketches:
        for key in blocks_module.filed_under(sketch):
            blocks[key].append(blocks_module.entry(sketch.id, sketch.address.number))
    surveys = {}
    for sketch in sketches:
        found, crowded = blocks_module.members(sketch, blocks_module.searched(sketch), blocks)
        surveys[sketch.id] = survey(model, sketch, [sketches[n] for n in found - {sketch.id}], crowded)
    return surveys


def examples(model: Model, one: LabelledSet, usable: Callable[[int], bool]) -> Iterator[tuple[Levels, bool]]:
    surveys = surveyed(model, one.sketches)
    pairs = {(min(n, c.other.id), max(n, c.other.id)) for n in surveys for c in surveys[n].contenders}
    for a, b in sorted(pairs):
        if usable(a) and usable(b) and (same := one.label((a, b))) is not None:
            yield weigh(model, surveys[a], surveys[b]), same


def fitted(sets: list[LabelledSet], without_fold: int | None = None) -> Model:
    usable = {one.name: [fold != without_fold for fold in one.folds()] for one in sets}
    model = PRIOR
    for _ in range(ROUNDS):
        seen = [example for one in sets for example in examples(model, one, usable[one.name].__getitem__)]
        model = fit(PRIOR, seen, pull=PULL, fixed=FIXED)
    return model


def merged_pairs(model: Model, one: LabelledSet) -> set[Pair]:
    groups = group(model, MatchingSettings(), surveyed(model, one.sketches)).groups
    return {pair for members in groups for pair in combinations(members, 2)}


def cross_validated(sets: list[LabelledSet]) -> dict[str, set[Pair]]:
    """Each set's merges, each by a model that was fitted without its fold."""
    models = [fitted(sets, without_fold=fold) for fold in range(FOLDS)]
    return {
        one.name: {pair for n in range(FOLDS) for pair in merged_pairs(models[n], one) if folds[pair[0]] == n}
        for one, folds in ((one, one.folds()) for one in sets)
    }


def report(how: str, one: LabelledSet, merged: set[Pair]) -> None:
    found = [same for pair in merged if (same := one.label(pair)) is not None]
    hits, wanted = sum(found), sum(one.labels.values())
    print(
        f"{one.name:12} {how:28} precision {hits / max(len(found), 1):.3f}  recall {hits / wanted:.3f}"
        f"  F1 {2 * hits / (len(found) + wanted):.3f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--write", action="store_true")
    options = parser.parse_args()
    sets = [read_set(path.parent) for path in sorted(options.data.glob("duplicates/*/listings.csv"))]
    if not sets:
        parser.error(f"there is no duplicates/*/listings.csv under {options.data}")
    model = fitted(sets)
    if options.write:
        DEFAULT_MODEL.write_text(model_text(model, COMMENT), encoding="utf-8")
    unseen = cross_validated(sets)
    for one in sets:
        others = [other for other in sets if other is not one]
        report("fitted on all", one, merged_pairs(model, one))
        report(f"{FOLDS}-fold, by street or agency", one, unseen[one.name])
        if others:
            report("fitted on the other sets", one, merged_pairs(fitted(others), one))
        report("not fitted", one, merged_pairs(PRIOR, one))


if __name__ == "__main__":
    main()
