"""A place's market as one page, which needs nothing else to be read or printed."""

from doorstep.market.report.page import Report, make_report

__all__ = ["Report", "make_report"]
