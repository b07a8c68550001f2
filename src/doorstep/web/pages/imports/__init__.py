"""Import through the browser: uploaded files, pages that the bookmarklet sends, a reparse, and undo."""

from fastapi import APIRouter

from doorstep.web.pages.imports import bookmarklet, files, runs

router = APIRouter()
for _part in (files, bookmarklet, runs):
    router.include_router(_part.router)
