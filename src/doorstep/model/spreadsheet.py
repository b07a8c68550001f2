"""Text that a spreadsheet would run as a formula, made safe for CSV and back again."""

import re

# Text that already starts with apostrophes gets one more, so that taking one off is always right.
_RISKY = re.compile(r"'*(?:[\t\r]|\s*[=+\-@＝＋－＠])")


def guarded(text: str) -> str:
    return f"'{text}" if _RISKY.match(text) else text


def unguarded(text: str) -> str:
    return text[1:] if text.startswith("'") and _RISKY.match(text) else text
