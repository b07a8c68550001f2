"""Court and agency filings, as PDFs, scans or text, read into signals."""

from doorstep.extract.filings.filing import read_filing
from doorstep.extract.filings.text import NeedsTool, is_filing

__all__ = ["NeedsTool", "is_filing", "read_filing"]
