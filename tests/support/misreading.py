"""Pages that are read wrongly, for `reparse` to put right."""

from contextlib import contextmanager
from unittest.mock import patch

from doorstep.collect import collector
from tests.support.portal import path_of


@contextmanager
def misreading(*kinds, skipped=(), **wrong):
    """Yesterday's extractor, which gets these values wrong on these kinds of page."""
    read_page = collector.read_page

    def read_badly(*arguments, **options):
        page = read_page(*arguments, **options)
        page.listings = [one for one in page.listings if not one.url.endswith(tuple(map(path_of, skipped)))]
        for listing in page.listings if page.kind in kinds else ():
            for name, value in wrong.items():
                setattr(listing, name, value)
        return page

    with patch.object(collector, "read_page", read_badly):
        yield
