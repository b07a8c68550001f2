"""HTML and XML as text, decoded as browsers do it."""

import re
from contextlib import suppress

import endec

# Bytes that claim to be UTF-8 and are not have been saved again, so that claim is passed over.
_OWN_LABEL = re.compile(
    rb"""<(?:meta\s[^<>]*charset|\?xml\s[^<>]*encoding)\s*=\s*["']?(?!utf)([\w.:-]+)""", re.IGNORECASE
)
_HEAD = 20_000  # bytes
_SAYS_NOTHING = ("ascii", "us-ascii")  # what mail programs write by default


def decode_markup(content: bytes, label: str | None = None) -> str:
    """Decode markup by the charset that came with it, else as UTF-8, else by the one that it declares.

    On the web, a label means more than Python's codec of that name: `latin1` has €, and `euc-jp` has ㎡.
    """
    if label and label.lower() not in _SAYS_NOTHING:
        with suppress(LookupError):
            return endec.decode(content, label, "replace", bom="evaluateall")
    if b"\0" not in content and b"\x1b" not in content:  # but for these, UTF-16 and ISO-2022-JP could pass
        with suppress(UnicodeDecodeError):
            return content.decode("utf-8-sig")
    if own := _OWN_LABEL.search(content, 0, _HEAD):
        with suppress(LookupError):
            return endec.decode(content, own[1].decode(), "replace", bom="evaluateall")
    import chardet  # slow to import, and seldom needed

    guess = chardet.detect(content, prefer_superset=True)["encoding"] or "utf-8"
    return content.decode(guess, errors="replace").removeprefix("\ufeff")
