"""One period's figures for every group, from the homes' stints."""

import numpy as np

from doorstep.market.arrays import changes
from doorstep.market.coverage import watches
from doorstep.market.groups import LABELS, group_stints
from doorstep.market.ledger import Ledger
from doorstep.market.percentiles import FEWEST, Ranking, Spread, medians
from doorstep.market.periods import DAY, NEVER, Array

COUNTS = ("active", "new", "removed", "priced", "sized")
PERCENTILES = {"p25": 0.25, "median": 0.5, "p75": 0.75, "p90": 0.9}
_AMOUNTS = (
    *PERCENTILES,
    "median_low",
    "median_high",
    "median_per_m2",
    "median_per_m2_low",
    "median_per_m2_high",
)
_TIMES = ("mean_days_on_market", "median_days_on_market", "months_of_supply")
_SHARES = ("price_cut_share", "undated_share")
MEASURES = dict.fromkeys((*_AMOUNTS, *_TIMES), 2) | dict.fromkeys(_SHARES, 4)  # with the decimals of each
FIGURES = np.dtype(
    [
        *LABELS,
        ("collected", "?"),
        *((name, "i4") for name in COUNTS),
        *((name, "f8" if name in _AMOUNTS else "f4") for name in MEASURES),
    ]
)

# For the index and yields: of logs of price and area, the means, and the sums of products about the means.
MOMENTS = ("price", "area", "area_area", "area_price", "price_price")
STRATUM = np.dtype([*LABELS, ("sized", "?"), ("count", "i4"), *((name, "f4") for name in MOMENTS)])

_SECOND = 1_000_000
_DAYS_A_MONTH = 365.25 / 12
_PARTS = 2**30  # a fraction is counted in these, as whole numbers add up exactly in whatever order


class _Happenings:
    """The stints to which something happened, in the order that it did."""

    def __init__(self, moments: Array) -> None:
        happened = np.flatnonzero(moments != NEVER)
        self.stints = happened[np.argsort(moments[happened])]
        self.moments = moments[self.stints]

    def between(self, start: int, stop: int) -> Array:
        return np.sort(self.stints[slice(*np.searchsorted(self.moments, (start, stop)))])


class Census:
    """Works out any period's figures from the stints, which it groups and sorts once for all periods."""

    def __init__(self, stints: Array, ledger: Ledger) -> None:
        self.ledger, self.grouping = ledger, group_stints(stints, ledger)
        self.stints = {name: np.ascontiguousarray(stints[name]) for name in stints.dtype.names or ()}
        self.new = _Happenings(np.where(stints["new"], stints["start"], NEVER))
        self.removed = _Happenings(self.stints["removed_at"])
        price, area = self.stints["price"], self.stints["area"]
        self.per_m2 = np.divide(price, area, out=np.zeros(len(price)), where=area > 0)
        self.ranked_prices, self.ranked_per_m2 = (
            Ranking(price, self.grouping),
            Ranking(self.per_m2, self.grouping),
        )

    def period(self, start: int, stop: int) -> tuple[Array, Array, Array]:
        """Return one period's FIGURES in order of place, each STRATUM row's city, and those rows by city."""
        stints, grouping = self.stints, self.grouping
        collected, until, watched_days = watches(self.ledger, start, stop)
        live = (stints["start"] < stop) & (stints["end"] >= stop)
        if (until < stop).any():  # a home is not gone for lapsing after its source was last read
            lapsed = np.flatnonzero((stints["end"] >= until.min()) & (stints["end"] < stop))
            stays = np.minimum(stints["removed_at"][lapsed], stints["back_at"][lapsed]) >= stop
            live[lapsed] = stays & (stints["end"][lapsed] >= until[stints["source"][lapsed]])
        active = np.flatnonzero(live)
        new = self.new.between(start, stop)
        new = new[changes(stints["property"][new])]
        removed = self.removed.between(start, stop)
        removed = removed[stints["back_at"][removed] >= stop]

        count = len(grouping.groups)
        figures = np.zeros(count, FIGURES)
        for name, _ in LABELS:
            figures[name] = grouping.groups[name]
        figures["active"], figures["new"], figures["removed"] = map(self._total, (active, new, removed))
        timed = np.concatenate([active, removed])
        counted = np.concatenate([timed, new])
        figures["collected"] = (
            collected.all() or self._total(counted[collected[stints["source"][counted]]]) > 0
        )

        known_until = until[stints["source"][active]]
        known_until[known_until <= stints["start"][active]] = stop  # it was heard of in another way since
        ends = np.concatenate([known_until, stints["end"][removed]])
        seconds, a_day = (ends - stints["since"][timed]) // _SECOND, DAY // _SECOND
        figures["median_days_on_market"] = medians(seconds, grouping.stratum[timed], grouping) / a_day
        with np.errstate(invalid="ignore"):  # nothing over nothing is NaN, which stands for unknown
            homes = figures["active"] + figures["removed"]
            figures["mean_days_on_market"] = self._total(timed, seconds) / a_day / homes
            figures["undated_share"] = self._total(timed[stints["undated"][timed]]) / homes
            figures["price_cut_share"] = self._total(active[stints["cut"][active]]) / figures["active"]
        figures["months_of_supply"] = self._supply(figures, removed, watched_days[stints["source"][removed]])

        prices = self.ranked_prices.spread(active, list(PERCENTILES.values()))
        per_m2 = self.ranked_per_m2.spread(active, [0.5])
        for name, values in zip(PERCENTILES, prices.percentiles, strict=True):
            figures[name] = values
        figures["median_per_m2"] = per_m2.percentiles[0]
        figures["median_low"], figures["median_high"] = prices.interval
        figures["median_per_m2_low"], figures["median_per_m2_high"] = per_m2.interval
        figures["priced"], figures["sized"] = prices.counts, per_m2.counts
        occupied = figures["active"] + figures["new"] + figures["removed"] > 0
        return figures.compress(occupied), *self._strata(self._believed(active, prices, per_m2))

    def _supply(self, figures: Array, removed: Array, watched_days: Array) -> Array:
        """Each group's months of supply: how long its homes would last at the pace of its removals.

        A dump's removals are taken to have lasted as long as the wait for that dump.
        """
        timed = watched_days >= 1
        a_day = self._total(removed[timed], _PARTS // watched_days[timed]) / _PARTS
        enough = (figures["removed"] >= FEWEST) & (a_day > 0)
        supply: Array = figures["active"] / np.where(enough, a_day * _DAYS_A_MONTH, np.nan)
        return supply

    def _total(self, chosen: Array, weights: Array | None = None) -> Array:
        """Count the chosen stints in each group, or add up their weights."""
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
        prices, areas, squares, products, price_squares = (
            np.bincount(key, weights)[keys]
            for weights in (price, area, area * area, area * price, price * price)
        )
        strata["sized"], strata["count"] = keys % 2, count
        strata["price"], strata["area"] = prices / count, areas / count
        strata["area_area"] = squares - areas * areas / count
        strata["area_price"] = products - areas * prices / count
        strata["price_price"] = price_squares - prices * prices / count
        return self.grouping.city[keys // 2], strata
