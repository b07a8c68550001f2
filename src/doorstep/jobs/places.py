"""Place stored listings again after an upgrade, without an alert, and let searches follow moved places."""

import asyncio

from sqlalchemy import Connection

from doorstep.alerts.searches import follow_moved_places
from doorstep.history.learned_places import judge_learned_places
from doorstep.history.placement import PLACE_MOVES, reapply_places
from doorstep.installation import Installation
from doorstep.places.stored import current_moves
from doorstep.stage import Commit, Stage
from doorstep.store import work


def place_stage(installation: Installation) -> Stage:
    """The stage that judges the learned places, and then places every listing again.

    Each step commits by itself and can be repeated, so a stop loses nothing.
    """

    def judge(connection: Connection) -> None:
        follow_moved_places(connection, judge_learned_places(connection, installation))

    async def prepare(held: work.Claim) -> Commit:
        await installation.writing(judge)
        await asyncio.to_thread(reapply_places, installation)
        return lambda connection: None

    return Stage("place", prepare)


def place_moves_stage() -> Stage:
    async def prepare(held: work.Claim) -> Commit:
        return lambda connection: follow_moved_places(connection, current_moves(connection))

    return Stage(PLACE_MOVES, prepare)
