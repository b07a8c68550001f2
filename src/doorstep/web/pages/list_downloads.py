"""A list as a download."""

from fastapi import Response

from doorstep.catalog.stored import Row
from doorstep.exports.lists import open_list
from doorstep.exports.table import Format
from doorstep.store.home import Home
from doorstep.web.pages.downloads import download


def download_list(
    home: Home, saved: Row, format: Format, *, owners: bool, by_owner: bool, only_new: bool
) -> Response:
    """Blocks."""
    with open_list(home, saved, owners=owners, by_owner=by_owner, only_new=only_new) as table:
        return download(table, format)
