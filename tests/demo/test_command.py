import asyncio
import re
import signal
import sys
import time
import webbrowser
from types import SimpleNamespace

import httpx2
from selectolax.lexbor import LexborHTMLParser

from doorstep.cli.demo import _invite
from tests.support.command import Command
from tests.support.waiting import PATIENCE_SECONDS, eventually


def read_until(process, pattern):
    for line in process.stdout:
        if found := re.search(pattern, line):
            return found[0]
    raise AssertionError(process.stderr.read())


def test_the_demo_opens_signed_in_alerts_and_leaves_nothing_behind(folder, tmp_path):
    own_database, scratch = tmp_path / "own.db", tmp_path / "scratch"
    scratch.mkdir()
    doorstep = Command(folder, f"sqlite:///{own_database}")
    doorstep.environment["TMPDIR"] = str(scratch)
    demo = doorstep.start("demo")
    try:
        with httpx2.Client(follow_redirects=True, timeout=60) as browser:
            first = browser.get(read_until(demo, r"http://127\.0\.0\.1:\d+/enter/\S+"))
            page = LexborHTMLParser(first.text)
            assert "made up" in page.css_first(".site-notice").text()
            assert int(page.css_first("#results h1").text().split()[0]) > 200
            assert int(page.css_first(".sidebar .count").text()) > 0  # pairs to review
            photo = browser.get(page.css_first(".card img").attributes["src"])
            assert photo.headers["content-type"] == "image/jpeg"
            market = LexborHTMLParser(browser.get(first.url.join("/market")).text)
            assert len(market.css("[aria-label='Figures by period'] tbody tr")) >= 20
            chat = read_until(demo, r"(?<= is at )http\S+")
            read_until(demo, "^New: (?!Lovely canal flat)")
            read_until(demo, r"Work: .* min by bicycle · College: .* min by public transport")
            near = LexborHTMLParser(browser.get(first.url.join("/homes?max_commute=work=15")).text)
            assert re.match(
                r"Work: (up to 5|5–10|10–15) min", near.css_first(".card .commute").text().strip()
            )
            deadline = time.monotonic() + PATIENCE_SECONDS
            while "10 of 16 sites have a list" not in (town := browser.get(first.url.join("/cities/1")).text):
                assert time.monotonic() < deadline, town
                time.sleep(0.5)
            applications = LexborHTMLParser(browser.get(first.url.join("/applications")).text)
            assert len(applications.css(".applications li")) == 5
            asyncio.run(eventually(lambda: "cannot be undone" in browser.get(chat).text))
            browser.post(chat, data={"say": "/searches"})
            asyncio.run(eventually(lambda: "Buying in Zuid" in browser.get(chat).text))
            assert "Be wary" in browser.get(first.url.join("/homes?max_price=500")).text
        assert len(list(scratch.iterdir())) == 1
    finally:
        demo.send_signal(signal.SIGINT)
        _, said = demo.communicate()
    assert (demo.returncode, "Traceback" in said) == (0, False)
    assert (list(scratch.iterdir()), folder.exists(), own_database.exists()) == ([], False, False)


async def test_at_a_terminal_the_demo_opens_the_browser_on_its_link(monkeypatch, capsys):
    opened = []
    monkeypatch.setattr(webbrowser, "open", opened.append)
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("BROWSER", "firefox")
    _invite(SimpleNamespace(link="http://127.0.0.1:1/enter/x", email="", password="", chat=""))
    await eventually(lambda: opened)
    assert opened == ["http://127.0.0.1:1/enter/x"]
