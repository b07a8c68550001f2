"""Python's cycle collector walks a large batch again and again, though all of it is freed at the end."""

import gc
import threading
from contextlib import ContextDecorator

_this_thread = threading.local()


class cycle_collector_paused(ContextDecorator):
    """Turn off the cycle collector for a block or a function.

    A thread's outermost pause always resumes it, as restoring what each found could leave it off for good.
    This is a class because a generator's ending makes an object, which sets the collector on the whole batch.
    """

    def __enter__(self) -> None:
        _this_thread.pauses = getattr(_this_thread, "pauses", 0) + 1
        gc.disable()

    def __exit__(self, *_: object) -> None:
        _this_thread.pauses -= 1
        if not _this_thread.pauses:
            gc.enable()
