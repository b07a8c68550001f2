from datetime import UTC, datetime, timedelta


class Clock:
    """Stands still until a test moves it."""

    def __init__(self, time=datetime(2026, 3, 2, 12, tzinfo=UTC)):
        self.time = time

    def __call__(self):
        return self.time

    def advance(self, **length):
        self.time += timedelta(**length)
        return self.time
