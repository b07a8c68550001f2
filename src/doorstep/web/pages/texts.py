"""The answer to a text that is saved in place. `frontend/scripts/drafts.js` is the other half."""

from collections.abc import Awaitable

from fastapi import Request, Response
from fastapi.responses import JSONResponse

from doorstep.search.edits import ChangedMeanwhile
from doorstep.web.pages.render import fragment, from_htmx, go_to


async def answer_save(request: Request, saving: Awaitable[object], path: str) -> Response:
    """Await the saving of a text, and answer the form.

    If another tab got there first, the page is handed that text, to show beside its own.
    """
    try:
        await saving
    except ChangedMeanwhile as changed:
        if not from_htmx(request):
            raise
        return JSONResponse({"stored": changed.stored}, 409, {"Doorstep-Changed": "true"})
    return fragment(request, "home/saved.html") if from_htmx(request) else go_to(request, path, "Saved.")
