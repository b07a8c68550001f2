"""The bundle that the build puts in the package: scripts, styles, a font and icons."""

import json
from functools import cache
from hashlib import blake2s
from pathlib import Path

from markupsafe import Markup
from starlette.middleware.gzip import GZipMiddleware
from starlette.responses import Response
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Scope

FOLDER = Path(__file__).parent.parent / "static"


class _KeptFiles(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers["Cache-Control"] = "public, max-age=31536000, immutable"  # URLs hold a digest
        return response


def static_files() -> ASGIApp:
    return GZipMiddleware(_KeptFiles(directory=FOLDER), compresslevel=5)


def asset(name: str) -> str:
    return f"/static/{name}?v={_digest(name, (FOLDER / name).stat().st_mtime_ns)}"


def icon(name: str) -> Markup:
    """One of those named in frontend/icons.txt."""
    return Markup('<svg class="icon" viewBox="0 0 24 24" aria-hidden="true">{}</svg>').format(_icons()[name])


@cache
def _digest(name: str, modified: int) -> str:
    return blake2s((FOLDER / name).read_bytes(), digest_size=6).hexdigest()


@cache
def _icons() -> dict[str, Markup]:
    drawings = json.loads((FOLDER / "icons.json").read_text(encoding="utf-8"))
    return {name: Markup(drawing) for name, drawing in drawings.items()}
