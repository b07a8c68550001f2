"""A viewing as an iCalendar file (RFC 5545)."""

import re
from datetime import UTC, datetime

LINE_BYTES = 75

_UNPRINTABLE = re.compile("[\x00-\x1f\x7f\x85\u2028\u2029]+")


def viewing_file(
    key: str, start: datetime, now: datetime, *, title: str, place: str, url: str | None
) -> bytes:
    """An iCalendar file for a viewing.

    Half an hour, with a reminder an hour before. A calendar replaces an event that has the same `key`.
    """
    lines = [
        *("BEGIN:VCALENDAR", "VERSION:2.0", "PRODID:-//Doorstep//Viewings//EN", "BEGIN:VEVENT"),
        f"UID:{key}",
        f"DTSTAMP:{_moment(now)}",
        f"SEQUENCE:{int(now.timestamp()) // 60}",  # so that a later file is the newer version
        f"DTSTART:{_moment(start)}",
        "DURATION:PT30M",
        f"SUMMARY:{_text(f'Viewing: {title}')}",
        *([f"LOCATION:{_text(place)}"] if place else []),
        *([f"DESCRIPTION:{_text(url)}"] if url else []),
        *("BEGIN:VALARM", "ACTION:DISPLAY", "DESCRIPTION:Viewing", "TRIGGER:-PT1H", "END:VALARM"),
        *("END:VEVENT", "END:VCALENDAR"),
    ]
    return b"".join(map(_folded, lines))


def _moment(at: datetime) -> str:
    return f"{at.astimezone(UTC):%Y%m%dT%H%M%SZ}"


def _text(text: str) -> str:
    return re.sub(r"[\\;,]", r"\\\g<0>", _UNPRINTABLE.sub(" ", text))


def _folded(line: str) -> bytes:
    parts = [b""]
    for character in map(str.encode, line):
        if len(parts[-1]) + len(character) > LINE_BYTES:
            parts.append(b" ")
        parts[-1] += character
    return b"\r\n".join([*parts, b""])
