from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from doorstep.collect.city.addresses import Lead, leads_in, read_site_list, write_site_list
from doorstep.collect.city.agents import own_sites
from doorstep.model import UsageError

CLEAN = [Lead("https://www.linde.example/", "Lindé Wonen"), Lead("http://eik.example/huur?stad=delft")]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        "www.linde.example Lindé Wonen\nhttp://eik.example/huur?stad=delft",
        'name;site\r\n"Lindé Wonen";www.linde.example\r\n;http://eik.example/huur?stad=delft\r\n\r\n',
        "- [Lindé Wonen](https://www.linde.example)\n- <http://eik.example/huur?stad=delft&utm_source=x>",
        "Lindé Wonen\tWWW.Linde.example\tinfo@linde.example\r  http://me:secret@eik.example/huur?stad=delft.",
    ],
)
def test_a_list_reads_the_same_however_it_was_saved(text, encoding):
    assert read_site_list(text.encode(encoding)).leads == CLEAN


def test_several_on_a_line_and_lines_with_none():
    listed = read_site_list(
        '"# city: Portland, ME",\n# b.example\na.example, c.example\nJansen B.V.\nme@d.example'
    )
    assert [lead.url for lead in listed.leads] == ["https://a.example/", "https://c.example/"]
    assert (listed.city, listed.passed_over) == ("Portland, ME", ["Jansen B.V.", "me@d.example"])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "no site's address"),
        (b"javascript:alert(1)\nftp://a.example", "no site's address"),
        (b"PK\x03\x04 a.example", "plain text"),
        (b"a" * 1_000_001, "1,000,000 bytes"),
        (b"a.example\n" * 2001, "2,000 sites"),
    ],
    ids=range(5),
)
def test_what_is_no_list_is_refused(content, cause):
    with pytest.raises(UsageError, match=cause):
        read_site_list(content)


@given(st.from_regex(r"https?://[a-z]{1,5}\.example/[a-z/=?&-]{0,9}", fullmatch=True), st.text(max_size=20))
def test_a_written_list_reads_back(url, name):
    leads = list(leads_in(url, name))
    listed = read_site_list(write_site_list("Delft", "NL", leads, ["From a.example"]).encode())
    assert ([one.url for one in listed.leads], listed.city, listed.country) == ([leads[0].url], "Delft", "NL")


@given(st.binary(max_size=40) | st.text("a.:/@[]#,% \nhtps1é", max_size=40))
def test_anything_gives_web_addresses_or_a_refusal(content):
    with suppress(UsageError):
        assert all(lead.url.startswith(("http://", "https://")) for lead in read_site_list(content).leads)


@pytest.mark.parametrize(
    ("agent", "text", "found"),
    [
        (
            "Van Linde Makelaars",
            '<a href="https://www.vanlinde.example/contact">Site</a>',
            ["www.vanlinde.example"],
        ),
        (
            "Björk & Zn",
            r'{"url":"https:\/\/bjork.example\/"} https://www.facebook.com/bjork',
            ["bjork.example"],
        ),
        (
            "Eik Verhuur",
            "Zie www.eik-verhuur.example. Of www.huurtoeslag.example",
            ["www.eik-verhuur.example"],
        ),
        ("Portal", "https://img.portal.example/a.jpg https://cdn.other.example", []),
    ],
)
def test_an_agents_site_is_the_link_that_bears_its_name(agent, text, found):
    assert [lead.url.split("/")[2] for lead in own_sites(agent, text, "portal.example")] == found
