import re

import pytest
from typer.main import get_command

from doorstep.cli.app import app
from tests.docs.references import DOCS, PAGES, flag_of, leaves, parameters

ROOT = DOCS.parent
MANUAL = sorted([*ROOT.glob("*.md"), *DOCS.rglob("*.md")])


@pytest.mark.parametrize("file", PAGES)
def test_the_reference_is_current(file):
    assert (DOCS / file).read_text("utf-8") == PAGES[file](), "run: python -m tests.docs.references"


def test_the_references_give_every_option_of_every_command():
    _, *parts = re.split(r"(?m)^## (.*)\n", (DOCS / "commands.md").read_text("utf-8"))
    sections = dict(zip(parts[::2], parts[1::2], strict=True))
    missing = []
    for name, command in leaves(get_command(app)):
        text = sections[name]
        for shared in sections["Shared options"].splitlines():
            if shared.startswith("- ") and f"`{flag_of(shared[2:])}`" in sections[name]:
                text += shared
        text += (DOCS / "filters.md").read_text("utf-8") * ("(filters.md)" in text)
        flags = {flag for one in parameters(command, "option") for flag in one.opts + one.secondary_opts}
        missing += [(name, flag) for flag in flags - set(re.findall(r"-[\w-]+", text))]
    assert missing == []


def test_every_link_to_a_section_finds_its_heading():
    def anchors(page):
        headings = re.findall(r"(?m)^#+ (.*)", page.read_text("utf-8"))
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    broken = [
        (page.name, file, anchor)
        for page in MANUAL
        for file, anchor in re.findall(r"\]\(([^):#]*)#([^)]+)\)", page.read_text("utf-8"))
        if anchor not in anchors(page.parent / file if file else page)
    ]
    assert broken == []


def test_every_link_leads_to_a_file():
    links = [
        (page, link) for page in MANUAL for link in re.findall(r"\]\(([^):#]+)[)#]", page.read_text("utf-8"))
    ]
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []


def test_the_readme_leads_to_every_page():
    readme = (ROOT / "README.md").read_text("utf-8")
    assert [
        page.name for page in DOCS.rglob("*.md") if f"({page.relative_to(ROOT).as_posix()})" not in readme
    ] == []


def test_every_example_names_a_real_command_and_its_real_options():
    commands = dict(leaves(get_command(app)))
    wrong = []
    for page in MANUAL:
        text = page.read_text("utf-8").replace("\\\n", " ")
        for example in re.findall(r"(?m)(?:^|`|uv run |\$ )(doorstep [a-z][^`\n|#;&]*)", text):
            name = next((name for name in commands if f"{example} ".startswith(f"{name} ")), None)
            if name is None:
                wrong += [(page.name, example)] * (
                    not any(known.startswith(example.strip()) for known in commands)
                )
                continue
            flags = {flag for one in commands[name].params for flag in one.opts + one.secondary_opts}
            unknown = set(re.findall(r" (--[a-z][\w-]*)", example)) - flags - {"--debug", "--help"}
            wrong += [(page.name, example)] * bool(unknown)
    assert wrong == []
