from datetime import datetime, time, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from doorstep.alerts.timing import Timing

NIGHT = Timing(quiet_from=time(22), quiet_until=time(7))
UNTIL_HALF_TWO = Timing(quiet_from=time(23), quiet_until=time(2, 30))


@pytest.mark.parametrize(
    ("timing", "now", "due"),
    [
        (Timing(), "2026-03-02T03:00+01:00", "2026-03-02T03:00+01:00"),
        (NIGHT, "2026-03-02T21:59+01:00", "2026-03-02T21:59+01:00"),
        (NIGHT, "2026-03-02T22:00+01:00", "2026-03-03T07:00+01:00"),
        (NIGHT, "2026-03-03T00:30+01:00", "2026-03-03T07:00+01:00"),
        (NIGHT, "2026-03-03T07:00+01:00", "2026-03-03T07:00+01:00"),
        (NIGHT, "2026-03-28T23:00+01:00", "2026-03-29T07:00+02:00"),
        (NIGHT, "2026-10-24T23:00+02:00", "2026-10-25T07:00+01:00"),
        (UNTIL_HALF_TWO, "2026-03-29T01:00+01:00", "2026-03-29T03:30+02:00"),  # 02:30 never comes
        (UNTIL_HALF_TWO, "2026-10-25T02:15+01:00", "2026-10-25T02:30+01:00"),  # the second 02:15
        (Timing(None, time(0), time(5)), "2026-03-02T00:00+01:00", "2026-03-02T05:00+01:00"),
        (Timing(time(8)), "2026-03-28T08:01+01:00", "2026-03-29T08:00+02:00"),
        (Timing(time(0)), "2026-03-02T12:00+01:00", "2026-03-03T00:00+01:00"),
        (Timing(time(2, 30)), "2026-10-25T02:45+02:00", "2026-10-26T02:30+01:00"),  # not twice in a night
        (Timing(time(6), time(22), time(7)), "2026-03-02T12:00+01:00", "2026-03-03T07:00+01:00"),
    ],
)
def test_when_an_alert_is_due(timing, now, due):
    assert timing.due(datetime.fromisoformat(now), "Europe/Amsterdam") == datetime.fromisoformat(due)


@given(
    st.lists(
        st.builds(time, st.integers(0, 23), st.sampled_from([0, 30])), min_size=2, max_size=2, unique=True
    ),
    st.sampled_from(["2026-03-28T00:00Z", "2026-10-24T00:00Z", "2026-09-05T00:00Z"]),
    st.integers(0, 48 * 60),
    st.sampled_from(["Europe/Amsterdam", "America/Santiago", "Asia/Kathmandu"]),
)
def test_nothing_is_due_in_quiet_hours(window, day, minutes, zone):
    (start, end), now = window, datetime.fromisoformat(day) + timedelta(minutes=minutes)
    due = Timing(None, start, end).due(now, zone)
    local = due.astimezone(ZoneInfo(zone)).time()
    assert not (start <= local < end if start < end else not end <= local < start)
    assert now <= due <= now + timedelta(hours=48)
