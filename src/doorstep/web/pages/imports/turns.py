"""Long jobs take turns on a thread of their own.

So they never use up the threads on which requests and alerts reach the database, and the second of two
clicks finds the first one's work done.
"""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import ParamSpec, TypeVar

from doorstep.model.threads import take_short_turns

P = ParamSpec("P")
T = TypeVar("T")

_IMPORTING = ThreadPoolExecutor(1, "imports", take_short_turns)


async def in_turn(job: Callable[P, T], *args: P.args, **options: P.kwargs) -> T:
    return await asyncio.get_running_loop().run_in_executor(_IMPORTING, partial(job, *args, **options))
