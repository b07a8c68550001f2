"""Pages that are read wrongly, for `reparse` to put right."""

from contextlib import contextmanager
from unittest.mock import patch

from doorstep.collect import collector
from tests.support.portal import path_of


@contextmanager
def misreading(*kinds, skipped=(), **wrong):
    """Yesterday's extractor, which gets these values wrong on these kinds of page."""
    read_landed = collector.read_landed

    def read_badly(*arguments, **options):
        reading = read_landed(*arguments, **options)
        page = reading.page
        page.listings = [one for one in page.listings if not one.url.endswith(tuple(map(path_of, skipped)))]
        for listing in page.listings if page.kind in kinds else ():
            for name, value in wrong.items():
                setattr(listing, name, value)
        return reading

    with patch.object(collector, "read_landed", read_badly):
        yield
