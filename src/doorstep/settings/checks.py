"""[checks]: how often a listing's own page is asked whether it is still on the market."""

from datetime import timedelta

from pydantic import Field

from doorstep.settings.section import Duration, Section


class CheckInterval(Section):
    from_days: float = Field(ge=0)
    """The listing's age, in days, from which this row holds."""
    every_days: float = Field(gt=0)
    """Days between checks."""


class CheckSettings(Section):
    # Just under whole days, so that a daily run doesn't miss a listing by minutes.
    intervals: tuple[CheckInterval, ...] = Field(
        default=(
            CheckInterval(from_days=0, every_days=1.9),
            CheckInterval(from_days=14, every_days=6.8),
            CheckInterval(from_days=60, every_days=13.8),
        ),
        min_length=1,
    )
    """Time between checks, by a listing's age."""
    most_per_run: int = Field(default=1000, ge=1)
    """The most listings that one run checks."""
    stale_after: Duration = timedelta(days=45)
    """A listing that nothing has confirmed for this long no longer counts as on the market."""
