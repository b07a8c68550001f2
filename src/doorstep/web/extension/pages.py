"""The extension's download, and the key that pairs it."""

from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

from fastapi import APIRouter, Request, Response

from doorstep.accounts.api_keys import create_key, list_keys, revoke_key
from doorstep.web.pages.render import FOLDER, go_to, page
from doorstep.web.security import SignedIn
from doorstep.web.site import Id, Text, TheInstallation

router = APIRouter(prefix="/extension")

BUILT = FOLDER / "extension"


@router.get("")
async def extension(request: Request, installation: TheInstallation, caller: SignedIn) -> Response:
    keys = await installation.reading(list_keys, caller.user.id)
    return await page(
        request, "extension/index.html", keys=[one for one in keys if "extension" in one.scopes]
    )


@router.get("/doorstep-extension.zip")
def download(caller: SignedIn) -> Response:
    """Send the extension as a ZIP file. It is the same for everybody, with no address and no key."""
    content = BytesIO()
    with ZipFile(content, "w", ZIP_DEFLATED) as archive:
        for path in sorted(BUILT.iterdir()):
            archive.writestr(path.name, path.read_bytes())
    return Response(content.getvalue(), media_type="application/zip")


@router.post("/pair")
async def pair(installation: TheInstallation, caller: SignedIn, name: Text) -> dict[str, str]:
    """Create the extension's key. It posts this from a dashboard tab, with its session and CSRF token."""
    new = await installation.writing(create_key, caller.user, name, ["extension"], installation.now())
    return {"key": new.secret, "user": caller.user.name}


@router.post("/keys/{key_id}/delete")
async def revoke(request: Request, installation: TheInstallation, caller: SignedIn, key_id: Id) -> Response:
    await installation.writing(revoke_key, caller.user.id, key_id)
    return go_to(request, "/extension", "That browser is no longer paired.")
