"""Python's cycle collector walks a large batch again and again, though all of it is freed at the end."""

import gc
from contextlib import ContextDecorator


class cycle_collector_paused(ContextDecorator):
    """It always resumes: threads that each restored what they found could leave it off for good.

    A generator would do, but its ending makes an object, which sets the collector on the whole batch.
    """

    def __enter__(self) -> None:
        gc.disable()

    def __exit__(self, *_: object) -> None:
        gc.enable()
