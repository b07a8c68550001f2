"""The bookmarklet, and the window in which a user confirms the page that it sends."""

import asyncio
import json
from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Form, Request, Response, UploadFile

from doorstep.collect.files.options import File, ImportOptions
from doorstep.collect.files.saved_pages import import_saved
from doorstep.extract.page.dom.document import LARGEST
from doorstep.web.pages.render import fragment, page
from doorstep.web.security import Admin
from doorstep.web.site import TheInstallation

router = APIRouter()

_SCRIPT = (
    "(()=>{const site=%s,saver=open(site+'/save'),origin=new URL(site).origin;"
    "addEventListener('message',function send(event){if(event.source!==saver||event.origin!==origin)return;"
    "removeEventListener('message',send);"
    "saver.postMessage({url:location.href,title:document.title,html:document.documentElement.outerHTML},origin)"
    "})})()"
)
_UTF8 = b"\xef\xbb\xbf"  # outranks the charset that the page declared before the browser decoded it


def bookmarklet(site: str) -> str:
    """The bookmarklet's `javascript:` URL. It holds no secret, and only hands the page to our window."""
    return "javascript:" + quote(_SCRIPT % json.dumps(site.rstrip("/")), safe="(){}=>;,.:/'+|!")


@router.get("/save")
async def confirm(request: Request, caller: Admin) -> Response:
    response = await page(request, "operate/save.html")
    response.headers["Cross-Origin-Opener-Policy"] = "unsafe-none"  # it has to hear from the portal's window
    return response


@router.post("/save", max_body_size=LARGEST + 100_000)
async def save(
    request: Request,
    installation: TheInstallation,
    caller: Admin,
    file: UploadFile,
    url: Annotated[str, Form(min_length=1, max_length=16_000)],
) -> Response:
    viewed = File("This page", _UTF8 + await file.read(), ImportOptions(url=url))
    taken = await asyncio.to_thread(import_saved, installation, [viewed], installation.now())
    return fragment(request, "imports/saved.html", taken=taken)
