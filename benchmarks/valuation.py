"""Five-fold error of valuations on real adverts, beside simpler rules and LightGBM.

Doorstep values each held-out home as `doorstep value` does, from a database of the other four folds.
"""

import argparse
import csv
import re
import time
from collections import defaultdict
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from lightgbm import LGBMRegressor
from sklearn.model_selection import GroupKFold, KFold
from sklearn.preprocessing import TargetEncoder

from doorstep.extract.tables import read_table, table_options
from doorstep.history.intake import store_sightings
from doorstep.history.properties import create_properties
from doorstep.history.sightings import Sighting
from doorstep.installation import open_installation
from doorstep.market.valuation import value_described
from doorstep.model import Hints, Listing
from doorstep.places import Gazetteer, learn, locate
from doorstep.settings import Settings

TALLINN = "duplicates/tallinn/listings.csv"
SETS = {
    "Tallinn": (TALLINN, Hints()),
    "Pararius": ("tables/nl-pararius-rent.csv", Hints(country="NL", currency="EUR", transaction="rent")),
    "PropertyFinder": (
        "tables/ae-propertyfinder-rent-tabs.csv",
        Hints(country="AE", currency="AED", transaction="rent"),
    ),
}
# Small sets with no target. The model's variances were chosen on those above; its rule for noisy markets
# was checked on these.
SMALL = {
    "Wroclaw": (
        "tables/pl-otodom-wroclaw-rent-semicolon.csv",
        Hints(country="PL", currency="PLN", transaction="rent"),
    ),
    "Natal": ("tables/br-vivareal-natal-sale.csv", Hints(country="BR", currency="BRL", transaction="sale")),
    "Rovaniemi": ("tables/fi-etuovi-rovaniemi.xlsx", Hints(country="FI", currency="EUR", transaction="sale")),
}
NUMBERS = ("area_m2", "bedrooms", "rooms", "bathrooms", "floor", "year_built", "latitude", "longitude")


def read_properties(data: Path, name: str, hints: Hints) -> list[Listing]:
    records = read_table(data / name, name, hints, table_options()).records()
    properties = [one for one in records if isinstance(one, Listing) and one.price and one.area_m2]
    if name == TALLINN:
        with (data / name).with_name("truth.csv").open(encoding="utf-8") as file:
            cluster = {row["external_id"]: row["cluster"] for row in csv.DictReader(file)}
        properties = list(
            {cluster[listing.external_id]: listing for listing in reversed(properties)}.values()
        )
    return [replace(listing, source="benchmark", external_id=str(n)) for n, listing in enumerate(properties)]


def folds(properties: list[Listing]) -> list[tuple[np.ndarray, np.ndarray]]:
    """Adverts with the same address and area may be one home, so they stay together."""
    same = [f"{listing.address}|{listing.area_m2}" for listing in properties]
    return list(GroupKFold(5, shuffle=True, random_state=0).split(properties, groups=same))


def placed(properties: list[Listing]) -> tuple[list[Listing], list[list[str]]]:
    """The peers get Doorstep's places and positions too, and what it reads in an address, coarse to fine."""
    gazetteer, copies, locations = Gazetteer(), [replace(listing) for listing in properties], []
    for listing in copies:
        gazetteer.add(learn(listing, gazetteer))
        levels = place.key.split("/") if (place := locate(listing, gazetteer)) else []
        parts = [part.strip().lower() for part in (listing.address or "").split(",")]
        building = next((part for part in parts if re.search(r"\d", part)), parts[0])
        street = re.sub(r"\S*\d\S*", "", building).strip()
        locations.append([*("/".join(levels[:depth]) for depth in (2, 3, 4)), street, building])
    return copies, locations


def area_median(rates: np.ndarray, locations: list[list[str]], train: np.ndarray, test: np.ndarray) -> list:
    """The median price per m² of the smallest place that has five homes."""
    known = defaultdict(list)
    for n in train:
        for place in {"", *locations[n][:3]}:
            known[place].append(rates[n])
    places = (next(p for p in [*reversed(locations[n][:3]), ""] if len(known[p]) >= 5) for n in test)
    return [np.median(known[place]) for place in places]


def five_nearest(
    rates: np.ndarray, codes: np.ndarray, area: np.ndarray, train: np.ndarray, test: np.ndarray
) -> list:
    """The median price per m² of the five closest in location, type and size."""
    estimates = []
    for n in test:
        distance = 0.3 * (codes[train] != codes[n]).sum(axis=1) + np.abs(np.log(area[train] / area[n]))
        estimates.append(np.median(rates[train[np.argsort(distance, kind="stable")[:5]]]))
    return estimates


def encoded(
    rates: np.ndarray, codes: np.ndarray, features: np.ndarray, train: np.ndarray, test: np.ndarray
) -> np.ndarray:
    """LightGBM makes little of rare categories. Here each is its out-of-fold mean log price per m²."""
    encoder, target = (
        TargetEncoder(target_type="continuous", cv=KFold(5, shuffle=True, random_state=0)),
        np.log(rates[train]),
    )
    numbers = features[:, codes.shape[1] :]
    known = np.column_stack([encoder.fit_transform(codes[train], target), numbers[train]])
    model = LGBMRegressor(verbose=-1, n_jobs=1, random_state=0).fit(known, target)
    return np.exp(model.predict(np.column_stack([encoder.transform(codes[test]), numbers[test]])))


def peers(properties: list[Listing]) -> dict[str, np.ndarray]:
    properties, locations = placed(properties)
    price, area = (
        np.array([getattr(listing, name) for listing in properties], float) for name in ("price", "area_m2")
    )
    labels = [
        [*where, listing.property_type or ""] for listing, where in zip(properties, locations, strict=True)
    ]
    codes = np.stack([np.unique(column, return_inverse=True)[1] for column in np.array(labels).T], axis=1)
    postcodes = [(re.findall(r"\b\d{4,6}\b", listing.address or "") or [None])[-1] for listing in properties]
    numbers = [[*(getattr(listing, name) for name in NUMBERS), listing.furnished] for listing in properties]
    features = np.column_stack([codes, np.array(numbers, float), np.array(postcodes, float)])
    found = defaultdict(lambda: np.zeros(len(properties)))
    for train, test in folds(properties):
        found["area median"][test] = area[test] * area_median(price / area, locations, train, test)
        found["five comparables"][test] = area[test] * five_nearest(price / area, codes, area, train, test)
        model = LGBMRegressor(verbose=-1, n_jobs=1, random_state=0)
        model.fit(features[train], np.log(price[train]), categorical_feature=list(range(codes.shape[1])))
        found["LightGBM"][test] = np.exp(model.predict(features[test]))
        found["LightGBM encoded"][test] = area[test] * encoded(price / area, codes, features, train, test)
    return found


def ours(properties: list[Listing]) -> tuple[np.ndarray, float]:
    """Estimate, low and high, NaN where it declines; and CPU seconds a home."""
    found, spent = np.full((len(properties), 3), np.nan), 0.0
    for train, test in folds(properties):
        with (
            TemporaryDirectory() as folder,
            open_installation(Path(folder), settings=Settings()) as installation,
        ):
            with installation.db.write() as connection:
                sighting = Sighting(via="file", at=datetime.now(UTC), silent=True)
                ids = store_sightings(connection, installation, [properties[n] for n in train], sighting).ids
                create_properties(connection, [[n] for n in ids.values()])
            started = time.process_time()
            with installation.db.read() as connection:
                for n in test:
                    valuation = value_described(connection, replace(properties[n], price=None))
                    found[n] = np.array([valuation.estimate, valuation.low, valuation.high], float)
            spent += time.process_time() - started
    return found, spent / len(properties)


def median_error(estimates: np.ndarray, price: np.ndarray) -> float:
    """A home with no estimate counts as the worst miss."""
    return 100 * float(np.median(np.nan_to_num(np.abs(estimates / price - 1), nan=np.inf)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--sets", nargs="+", choices=[*SETS, *SMALL], default=[*SETS, *SMALL])
    options = parser.parse_args()
    print("Median absolute error. Target: under five comparables, at most 1.05 x LightGBM, 75-85% in range.")
    for name in options.sets:
        properties = read_properties(options.data, *(SETS | SMALL)[name])
        price = np.array([listing.price for listing in properties], float)
        found, seconds = ours(properties)
        estimate, low, high = found.T
        errors = {"Doorstep": estimate} | peers(properties)
        valued = ~np.isnan(estimate)
        held = ((low <= price) & (price <= high))[valued].mean() if valued.any() else np.nan
        print(f"{name} ({len(properties):,} homes{', no target' if name in SMALL else ''})")
        print("  " + ", ".join(f"{who} {median_error(one, price):.1f}%" for who, one in errors.items()))
        print(
            f"  {held:.1%} in range, {(~valued).sum()} declined, {seconds * 1000:.0f} ms of CPU a home",
            flush=True,
        )


if __name__ == "__main__":
    main()
