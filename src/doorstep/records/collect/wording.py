"""How a load went, in the words that pages and the terminal share."""

from collections import Counter
from collections.abc import Mapping

from doorstep.records.collect.files import ROLL
from doorstep.records.collect.report import stored_age
from doorstep.records.queries import FileRow

_SHARES = {
    "new": "new",
    "updated": "updated",
    "unchanged": "unchanged",
    "repeated": "repeating an earlier row",
}
_STATES = {
    "matched": "matched",
    "review": "to review",
    "unmatched": "unmatched",
    "pending": "still to be matched",
}


def outcome(file: FileRow) -> str:
    if file["undone_at"]:
        return "Undone."
    if file["waiting"]:
        return file["waiting"]
    if file["is_due"]:
        return "Being read."
    if file["outcome"] != "complete":
        return file["message"] or "Not read."
    counts: Counter[str] = Counter(file["counts"])
    read, shares = sum(counts[name] for name in _SHARES), _listed(counts, _SHARES)
    return f"{_counted(read, _noun(file))}{f' ({shares})' if shares else ''}, {counts['rejects']:,} rejected."


def effects(file: FileRow) -> list[str]:
    """Sentences on what a load did besides giving its rows."""
    counts: Counter[str] = Counter(file["counts"])
    noun, ending = _noun(file), "Retired" if file["holds"] == ROLL else "Closed"
    lines = {
        "delinquent": f"Its column of unpaid taxes gave {_counted(counts['delinquent'], 'signal')}.",
        "owned": f"With no roll in the county, its owners gave {_counted(counts['owned'], 'parcel')}.",
        "ended": f"{ending}: {_counted(counts['ended'], noun)} that only an earlier file has.",
        "doubtful": f"Left standing: {_counted(counts['doubtful'], noun)} that an earlier file had, "
        "as this one looks like only a part.",
    }
    newer = stored_age(file["report"])["older_than"]
    older = [
        f"By its dates it is older than load {one}, so it counts as loaded before it." for one in newer[-1:]
    ]
    return older + [line for name, line in lines.items() if counts[name]]


def states_in_words(states: Mapping[str, int]) -> str:
    return _listed(Counter(states), _STATES)


def removed_in_words(removed: Counter[str]) -> str:
    parts = [_counted(removed[f"{noun}s"], noun) for noun in ("parcel", "signal") if removed[f"{noun}s"]]
    return f"Removed: {' and '.join(parts)}." if parts else "It gave nothing that no other file gives."


def _noun(file: FileRow) -> str:
    return "parcel" if file["holds"] == ROLL else "signal"


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _listed(counts: Counter[str], words: Mapping[str, str]) -> str:
    return ", ".join(f"{counts[key]:,} {label}" for key, label in words.items() if counts[key])
