"""The whole schedule, run until it is stopped."""

import logging
from collections.abc import Container, Sequence

from doorstep.alerts.index import search_index
from doorstep.catalog.feeds import Feed
from doorstep.catalog.runs import Run
from doorstep.collect.landing import Collector
from doorstep.jobs.pipeline import detail_stages, telling_stages
from doorstep.jobs.reports import summary
from doorstep.jobs.runner import run_stages
from doorstep.jobs.schedule import OnRun, check_stage, feed_stages, start_schedule
from doorstep.jobs.stage import Stage
from doorstep.jobs.upkeep import upkeep_stages

log = logging.getLogger(__name__)

_ROUTINE = ("complete", "partial")


async def keep_running(
    collector: Collector,
    *,
    feed_lanes: Container[str] | None = None,
    on_run: OnRun = lambda feed, run: None,
    more: Sequence[Stage] = (),
) -> None:
    """With `feed_lanes`, only those feeds are read."""
    home, log_run = collector.home, _run_logger(collector)

    def after_run(feed: Feed, run: Run) -> None:
        log_run(feed, run)
        on_run(feed, run)

    def after_check(run: Run) -> None:
        log.log(logging.INFO if run.counts["checked"] else logging.DEBUG, "%s", summary("check", run))

    recurring = [check_stage(collector, after_check), *upkeep_stages(collector)]
    await home.writing(
        start_schedule, [*recurring, *(stage for stage in more if stage.recurring)], home.now()
    )
    await home.reading(search_index, home)  # now, so that the first alert doesn't wait for it
    feeds = feed_stages(collector, after_run, feed_lanes)
    await run_stages(home, [*feeds, *detail_stages(collector), *telling_stages(collector), *recurring, *more])


def _run_logger(collector: Collector) -> OnRun:
    """A feed's first run is logged, and after that only a change in how it fares."""
    fared: dict[int, str | None] = {}

    def log_run(feed: Feed, run: Run) -> None:
        state = "well" if run.outcome in _ROUTINE else run.outcome
        log.log(
            logging.DEBUG if fared.get(feed.id) == state else logging.INFO, "%s", summary(feed.source, run)
        )
        fared[feed.id] = state
        if run.counts["pages"] > 1 and not feed.newest_first:
            collector.warn_once(
                f"{feed.url} {'is not' if feed.newest_first is False else 'may not be'} sorted newest first, "
                "so each poll reads several pages. Sort by newest on the portal, and watch that URL."
            )

    return log_run
