"""One period's figures for every group, from the homes' stints."""

import numpy as np

from doorstep.market.arrays import changes
from doorstep.market.groups import LABELS, group_stints
from doorstep.market.ledger import Ledger
from doorstep.market.percentiles import Ranking, Spread
from doorstep.market.periods import DAY, Array

COUNTS = ("active", "new", "removed")
PERCENTILES = {"p25": 0.25, "median": 0.5, "p75": 0.75, "p90": 0.9}
MEASURES = (*PERCENTILES, "median_per_m2", "mean_days_on_market", "price_cut_share")
FIGURES = np.dtype([*LABELS, *((name, "i4") for name in COUNTS), *((name, "f8") for name in MEASURES)])

# For the price index: of logs of price and area, the means, and the sums of products about the means.
MOMENTS = ("price", "area", "area_area", "area_price")
STRATUM = np.dtype([*LABELS, ("sized", "?"), ("count", "i4"), *((name, "f4") for name in MOMENTS)])

_SECOND = 1_000_000


class Census:
    """Does once what every period needs."""

    def __init__(self, stints: Array, ledger: Ledger) -> None:
        self.grouping = group_stints(stints, ledger)
        self.stints = {name: np.ascontiguousarray(stints[name]) for name in stints.dtype.names or ()}
        price, area = self.stints["price"], self.stints["area"]
        self.per_m2 = np.divide(price, area, out=np.zeros(len(price)), where=area > 0)
        self.ranked_prices, self.ranked_per_m2 = (
            Ranking(price, self.grouping),
            Ranking(self.per_m2, self.grouping),
        )

    def period(self, start: int, stop: int) -> tuple[Array, Array, Array]:
        """The FIGURES in order of place; and the STRATUM rows in order of city, after those cities."""
        stints, grouping = self.stints, self.grouping
        live = (stints["start"] < stop) & (stints["end"] >= stop)
        active = np.flatnonzero(live)
        new = np.flatnonzero(stints["new"] & (stints["start"] >= start) & (stints["start"] < stop))
        new = new[changes(stints["property"][new])]
        removed = np.flatnonzero((stints["removed_at"] >= start) & (stints["removed_at"] < stop))
        removed = removed[stints["back_at"][removed] >= stop]

        count = len(grouping.groups)
        figures = np.zeros(count, FIGURES)
        for name, _ in LABELS:
            figures[name] = grouping.groups[name]
        figures["active"], figures["new"], figures["removed"] = map(self._total, (active, new, removed))
        timed = np.concatenate([active, removed])
        # Whole seconds add up exactly, in whatever order.
        seconds = (np.minimum(stints["end"][timed], stop) - stints["since"][timed]) // _SECOND
        with np.errstate(invalid="ignore"):  # nothing over nothing is NaN, which stands for unknown
            days = self._total(timed, seconds) / (DAY // _SECOND)
            figures["mean_days_on_market"] = days / (figures["active"] + figures["removed"])
            figures["price_cut_share"] = self._total(active[stints["cut"][active]]) / figures["active"]

        prices = self.ranked_prices.spread(live, list(PERCENTILES.values()))
        per_m2 = self.ranked_per_m2.spread(live, [0.5])
        for name, values in zip(PERCENTILES, prices.percentiles, strict=True):
            figures[name] = values
        figures["median_per_m2"] = per_m2.percentiles[0]
        occupied = figures["active"] + figures["new"] + figures["removed"] > 0
        return figures.compress(occupied), *self._strata(self._believed(active, prices, per_m2))

    def _total(self, chosen: Array, weights: Array | None = None) -> Array:
        """By group."""
        members, count = self.grouping.members, len(self.grouping.groups)
        by_stratum = np.bincount(self.grouping.stratum[chosen], weights, len(members))
        occupied = np.flatnonzero(by_stratum)
        repeated = np.repeat(by_stratum[occupied], members.shape[1])
        return np.bincount(members.take(occupied, axis=0).ravel(), repeated, count + 1)[:count]

    def _believed(self, active: Array, prices: Spread, per_m2: Spread) -> Array:
        """The homes whose price, and area if they have one, are no typing errors in their city."""
        group = self.grouping.city_group[self.grouping.stratum[active]]
        priced = (group < len(self.grouping.groups)) & (self.stints["price"][active] > 0)
        active, group = active[priced], group[priced]
        price, rate = self.stints["price"][active], self.per_m2[active]
        believed = (prices.lowest[group] <= price) & (price <= prices.highest[group])
        believed &= (rate == 0) | ((per_m2.lowest[group] <= rate) & (rate <= per_m2.highest[group]))
        kept: Array = active[believed]
        return kept

    def _strata(self, properties: Array) -> tuple[Array, Array]:
        area = self.stints["area"][properties]
        key = self.grouping.stratum[properties] * 2 + (area > 0)
        price, area = np.log(self.stints["price"][properties]), np.log(np.where(area > 0, area, 1))
        counts = np.bincount(key)
        keys = np.flatnonzero(counts)
        keys = keys[np.argsort(self.grouping.city[keys // 2], kind="stable")]
        strata = np.zeros(len(keys), STRATUM)
        for name, _ in LABELS:
            strata[name] = self.grouping.strata[name][keys // 2]
        count = counts[keys]
        prices, areas, squares, products = (
            np.bincount(key, weights)[keys] for weights in (price, area, area * area, area * price)
        )
        strata["sized"], strata["count"] = keys % 2, count
        strata["price"], strata["area"] = prices / count, areas / count
        strata["area_area"] = squares - areas * areas / count
        strata["area_price"] = products - areas * prices / count
        return self.grouping.city[keys // 2], strata
