"""A local portal that serves each real detail page as many adverts, each with its own id, URL and bytes."""

import asyncio
import re
from multiprocessing.connection import Connection
from pathlib import Path

from aiohttp import web

from benchmarks.real_pages import SavedPage, saved_pages
from doorstep.extract.page.reader import listing_id
from doorstep.profiles import load_profiles


def serve(data: Path, copies: int, pipe: Connection) -> None:
    """For each copy, sends every advert's URL, its local URL and whether it has a profile. Then serves."""
    asyncio.run(_serve([page for page in saved_pages(data) if page.kind == "listing"], copies, pipe))


async def _serve(pages: list[SavedPage], copies: int, pipe: Connection) -> None:
    profiles = load_profiles()
    ids = [_longest_code(listing_id(page.url, profiles)) for page in pages]

    def new_id(number: int, copy: int) -> str:
        return f"{ids[number][:-3]}{copy + 101}"

    async def answer(request: web.Request) -> web.Response:
        number, copy = int(request.match_info["number"]), int(request.match_info["copy"])
        content = pages[number].content.replace(ids[number].encode(), new_id(number, copy).encode())
        return web.Response(body=content + b"<!-- %d -->" % copy, content_type="text/html", charset="utf-8")

    app = web.Application()
    app.router.add_get("/{number}/{copy}", answer)
    runner = web.AppRunner(app, access_log=None)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    origin = f"http://127.0.0.1:{runner.addresses[0][1]}"

    def listing(number: int, copy: int) -> tuple[str, str, bool]:
        url = pages[number].url.replace(ids[number], new_id(number, copy))
        return url, f"{origin}/{number}/{copy}", profiles.for_url(url) is not None

    pipe.send([[listing(number, copy) for number in range(len(pages))] for copy in range(copies)])
    await asyncio.Event().wait()


def _longest_code(external_id: str) -> str:
    return max(re.findall(r"\w+", external_id), key=lambda word: (not word.isalpha(), len(word)))
