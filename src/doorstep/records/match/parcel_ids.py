"""Parcel ids, whose separators and zeros every office writes its own way."""

import re
from itertools import accumulate

_LABELS = re.compile(r"\b(?:section|sec|block|blk|lots?|and|district|parcel|apn|pin|no|number)\b")
_GROUP = re.compile(r"[a-z\d]+")
_PADDING = re.compile(r"(?<!\d)0+(?=\d)")


def id_keys(written: str) -> set[str]:
    """The index keys of a parcel id: with its groups run together, and with their padding taken off."""
    groups = _groups(written)
    if not "".join(groups).strip("0"):
        return set()
    return {"#" + "".join(groups).lstrip("0"), "#" + _unpadded(groups)}


def lot_keys(parcel_id: str, block: str, lot: str) -> set[str]:
    """The index keys of a block and lot.

    They also find the id 5034780030, which is borough 5, block 3478 and lot 30.
    """
    pair = _groups(f"{block} {lot}")
    keys = {"#" + _unpadded(pair)}
    if len(pair) == 2 and (rest := _without(_without(parcel_id.lower(), pair[1]), pair[0])):
        keys.add("#" + _unpadded([*_groups(rest), *pair]))
    return keys


def is_block_and_lot(written: str) -> bool:
    return bool(re.match(r"\W*(?:block|blk)\b", written, re.I))


def same_id(stated: str, in_roll: str) -> bool:
    """Whether two spellings are one parcel id.

    1-23-4 and 12-3-4 have the same digits, and are two parcels.
    """
    ours, theirs = _groups(stated), _groups(in_roll)
    if _unpadded(ours) == _unpadded(theirs):
        return True
    digits = "".join(ours).lstrip("0")
    # Block 5 Lot 3 is not parcel 53.
    if digits != "".join(theirs).lstrip("0") or (is_block_and_lot(stated) and len(ours[-1]) < 3):
        return False
    cuts = [set(accumulate(map(len, groups[:0:-1]))) for groups in (ours, theirs)]
    return cuts[0] <= cuts[1] or cuts[1] <= cuts[0]


def same_lot(stated: str, parcel_id: str, block: str, lot: str) -> bool:
    return "#" + _unpadded(_groups(stated)) in lot_keys(parcel_id, block, lot)


def _groups(written: str) -> list[str]:
    return _GROUP.findall(_LABELS.sub(" ", written.lower()))


def _unpadded(groups: list[str]) -> str:
    """Join an id's groups without their leading zeros.

    Groups of zeros at the end go too, as they say only that the parcel was never split.
    """
    text = _PADDING.sub("", "-".join(groups))
    while text.endswith("-0"):
        text = text[:-2]
    return text


def _without(text: str, ending: str) -> str:
    ending = ending.lstrip("0")
    return text.removesuffix(ending).rstrip("0 -") if ending and text.endswith(ending) else ""
