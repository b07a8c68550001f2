"""Python's cycle collector walks a large batch again and again, though all of it is freed at the end."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def cycle_collector_paused() -> Iterator[None]:
    """It always resumes: threads that each restored what they found could leave it off for good."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
