"""No page and no answer of the API gives command-line advice."""

import ast
import re
from pathlib import Path

import grimp
import pytest

import doorstep
from doorstep.collect.files.options import LABELS
from tests.support.api import NO_LIMITS, open_site
from tests.support.pages import Visitor

PACKAGE = Path(doorstep.__file__).parent
ADVICE = re.compile(r"(?<![\w-])--([a-z]{2}|$)|\bdoorstep [a-z]|\buv tool|\bpip install")
ARGUMENT = re.compile(r"--[a-z/-]*(=.*)?")  # of another program, or the name of a filter's option
# What only a terminal shows, though the server imports it.
OF_THE_TERMINAL = {"doorstep.jobs.watch", "doorstep.web.server"}


@pytest.fixture(scope="module")
def served_code():
    graph = grimp.build_graph("doorstep", cache_dir=None)
    names = graph.find_upstream_modules("doorstep.web", as_package=True)
    names |= graph.find_descendants("doorstep.web") | graph.find_descendants("doorstep.exports.writers")
    paths = {name: PACKAGE.parent.joinpath(*name.split(".")) for name in names - OF_THE_TERMINAL}
    return {
        name: ast.parse((path / "__init__.py" if path.is_dir() else path.with_suffix(".py")).read_bytes())
        for name, path in paths.items()
    }


def shown_texts(node, unseen_logs):
    """Every string but docstrings, lines of the log, and a remedy's words for the terminal."""
    called = ast.unparse(node.func) if isinstance(node, ast.Call) else ""
    if called in unseen_logs or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)):
        return
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield node
    terminal = [*node.args[1:2], *keywords(node, "in_terminal")] if called == "Remedy" else []
    for child in ast.iter_child_nodes(node):
        if child not in terminal:
            yield from shown_texts(child, unseen_logs)


def keywords(node, name):
    return [one for one in getattr(node, "keywords", ()) if one.arg == name]


def test_commands_and_options_are_named_only_in_a_remedy_for_the_terminal(served_code):
    def unseen_logs(name):  # the import page shows what the readers warn of
        return {"log.debug", "log.info", "log.error", *([] if ".extract." in name else ["log.warning"])}

    found = [
        f"{name}:{text.lineno}: {text.value}"
        for name, tree in served_code.items()
        for text in shown_texts(tree, unseen_logs(name))
        if ADVICE.search(text.value) and not ARGUMENT.fullmatch(text.value)
    ]
    assert "doorstep.extract.tables.notation" in served_code
    assert found == []


def test_only_an_admin_who_is_locked_out_is_sent_to_the_terminal():
    templates = PACKAGE.rglob("*.html")
    advising = [path.name for path in templates if ADVICE.search(path.read_text("utf-8").replace("(--", ""))]
    assert advising == ["forgot.html"]


def test_a_remedy_on_a_page_names_fields_that_exist(served_code):
    named = {
        label
        for tree in served_code.values()
        for node in ast.walk(tree)
        for words in keywords(node, "on_page")
        for label in re.findall("“([^{”]+)”", ast.unparse(words))
    }
    forms = "".join(path.read_text("utf-8") for path in (PACKAGE / "web/templates").rglob("*.html"))
    assert {"Order of dates", "What it holds"} <= named
    assert [label for label in named - set(LABELS.values()) if f'"{label}"' not in forms] == []


async def test_an_address_that_gives_nothing_is_given_a_next_step(make_installation, server):
    network = {"allow_private": [f"127.0.0.1:{server.port}"], "delay": 0}
    async with open_site(make_installation(web=NO_LIMITS, network=network)) as site:
        admin = Visitor(site, "admin")
        no_url = await admin.send("/start/preview", 422, url="https://")
        no_list = await admin.send("/start/preview", url=server.url + "/moved")
    assert no_url.text.endswith("Check the address, or try again later.")
    assert "give the address of a page that does" in no_list.text


async def test_a_mistyped_address_is_told_in_plain_words(make_installation):
    async with open_site(make_installation(web=NO_LIMITS)) as site:
        visitor = Visitor(site, "member")
        for path, status in (("/nowhere", 404), ("/sign-out", 405), ("/homes/abc", 422)):
            assert "no page at this address. Check it" in (await visitor.open(path, status)).text()


async def test_each_interface_words_a_refusal_in_its_own_terms(make_installation, doorstep):
    async with open_site(make_installation(web=NO_LIMITS)) as site:
        visitor = Visitor(site, "member")
        on_page = await visitor.send("/destinations", 422, address="me@example.com")
        gone = await visitor.send("/searches/7/pause", 404)
        in_api = await site.person("admin").get("/properties", params={"max_commute": "30"})
    assert on_page.text.startswith("No mail server is set. Choose another service.")
    assert gone.text == "You have no search 7. It may have been removed: go back, and reload the page."
    assert in_api.json()["detail"].endswith("Add one under Commutes.")
    assert "`doorstep commutes add`" in doorstep("search", "--max-commute", "30", status=2).stderr
