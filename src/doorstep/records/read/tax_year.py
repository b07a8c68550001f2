"""The tax year that a roll or a list of debts is for."""

import re

from doorstep.records.read.headers import bare
from doorstep.records.read.sheet import Sheet

_HEADER = re.compile(
    r"(?:cur(?:rent)?|prop(?:erty)?)?"
    r"(?:(?:tax|tx|roll|assess(?:ment|ed)?|asmt|assmt|fiscal|apprais(?:al|ed)|val(?:ue|uation)?|levy|bill)+"
    r"(?:years?|yr)|fy)"
).fullmatch
_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)").findall


def tax_year(sheet: Sheet, latest: int) -> int | None:
    """The last year up to `latest` in a column such as `Tax Year`, or in the header of a value."""
    headers = sheet.cells.headers
    places = [at for at, one in enumerate(headers) if _is_of_years(sheet, one)]
    texts = (
        {row.cells[at] for row in sheet.cells.rows() if not row.problem for at in places} if places else ()
    )
    years = (int(year) for text in texts or sheet.headers_of("value") for year in _YEAR(text))
    return max((year for year in years if year <= latest), default=None)


def _is_of_years(sheet: Sheet, header: str) -> bool:
    if bare(header) in ("year", "yr"):  # if it varies, it may be that of a building or a sale
        return header not in sheet.columns and len(set(sheet.samples[header])) == 1
    return bool(_HEADER(bare(header)))
