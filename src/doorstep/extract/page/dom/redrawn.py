"""Markup for a second look at a page whose adverts cannot be seen as it stands."""

import re
from collections import defaultdict
from itertools import pairwise, takewhile

from selectolax.lexbor import LexborNode

from doorstep.extract.page.dom.links import Card, Link, anchors_outside
from doorstep.extract.page.dom.view import LONGEST_FACT, MONEY, View

FEWEST_LISTINGS = 3
MOST_PARTS = 40  # of one advert
MOST_PARAGRAPHS, LONGEST_PARAGRAPH = 50, 1500

_TEXT = re.compile(rf">[^<>]{{{LONGEST_FACT},}}")
_SENTENCE_END = re.compile(r"(?<=[^\W\d]{3}[.!])\s+|(?<=\d[.!])\s+(?=[A-Z][a-z])")
_UNSHOWN = re.compile(r"<(/?)(?:noscript|template)\b", re.IGNORECASE)


def with_fallbacks_shown(reading: View) -> str | None:
    """The page's markup with its `noscript` parts and shadow trees made ordinary boxes, or None."""
    document = reading.document
    offered = ((node.html or "").count("<a ") for node in document.tree.tags("noscript"))
    if "shadowrootmode" in document.source or max(offered, default=0) >= FEWEST_LISTINGS:
        return _UNSHOWN.sub(r"<\1div", document.source)
    return None


def with_menus_opened(reading: View) -> str | None:
    """The page's markup with a `nav` that may hold its results made an ordinary box, or None.

    Results may be marked up as navigation, or follow a `nav` that is never closed. Menus come earlier.
    """
    screen, heading = reading.screen, reading.heading
    for box in screen.boxes("nav") if heading is not None else ():
        is_pictured = next(screen.boxes("img", box), None) is not None
        if screen.ends[box] > (heading or 0) and is_pictured and reading.has_money(box):
            old = screen.nodes[box].html or ""
            new = f"<div{old.removeprefix('<nav').removesuffix('</nav>')}</div>"
            return (reading.document.tree.html or "").replace(old, new, 1)
    return None


def with_prose_split(reading: View) -> str | None:
    """The page's markup with a line for each sentence, for a landlord who describes homes in prose."""
    screen, document = reading.screen, reading.document
    subject = f"{reading.heading_text[:200]} {document.url.partition('://')[2].partition('/')[2]}"
    if not (reading.words.transactions.find(subject) or reading.words.results.find(subject)):
        return None
    long = [text for text in screen.texts if LONGEST_FACT < len(text) < LONGEST_PARAGRAPH]
    if sum(bool(reading.kinds_in(text) & MONEY) for text in long[:MOST_PARAGRAPHS]) < 2:
        return None
    return _TEXT.sub(lambda text: _SENTENCE_END.sub("<br>", text[0]), document.tree.html or "")


def spill_over(reading: View, cards: list[Card]) -> bool:
    """Whether figures stand between every two neighbouring cards, which are then only parts of adverts."""
    screen, figures = reading.screen, reading.figures_before
    return len(cards) >= FEWEST_LISTINGS and all(
        screen.parents[one.box] == screen.parents[other.box]
        and not (reading.has_money(one.box) and reading.has_size(one.box))
        and figures[screen.firsts[other.box]] > figures[screen.stops[one.box]]
        for one, other in pairwise(cards)
    )


def with_listings_boxed(reading: View) -> str | None:
    """The page's markup with a box around each advert that is a run of siblings, or None.

    Such an advert may be two rows of a table.
    """
    links, screen = _listing_links(reading), reading.screen
    if len({link.address.listing for link in links}) < FEWEST_LISTINGS:
        return None
    holder = screen.common_box(links[0].box, links[-1].box)
    parts = [node for node in screen.nodes[holder].iter(include_text=True) if (node.html or "").strip()]
    places = {node.mem_id: place for place, node in enumerate(parts)}
    linked: dict[str, list[int]] = defaultdict(list)
    for link in links:
        part = next(
            (box for box in (link.box, *screen.ancestors(link.box)) if screen.parents[box] == holder), 0
        )
        linked[link.address.listing].append(places.get(screen.nodes[part].mem_id, 0))
    cuts = _cuts(parts, list(linked.values()))
    if cuts is None:
        return None
    before, after = (
        ("<tr><td><table>", "</table></td></tr>") if parts[cuts[0]].tag == "tr" else ("<div>", "</div>")
    )
    old = "".join(node.html or "" for node in screen.nodes[holder].iter(include_text=True))
    written = [node.html or "" for node in parts]
    boxed = [before + " ".join(written[start:stop]) + after for start, stop in pairwise(cuts)]
    new = " ".join(written[: cuts[0]] + boxed + written[cuts[-1] :])
    return (reading.document.tree.html or "").replace(old, new, 1)


def _listing_links(reading: View) -> list[Link]:
    """Of the families of links with an id, the one that most often has a price or a size between two."""
    figures, firsts = reading.figures_before, reading.screen.firsts
    families: dict[str, list[Link]] = defaultdict(list)
    for link in anchors_outside(reading, 0, set()) if figures[-1] >= FEWEST_LISTINGS else ():
        if link.address.has_id and link.address.is_page:
            families[link.address.shape].append(link)

    def spans(links: list[Link]) -> int:
        return len({figures[firsts[link.box]] for link in links})

    return max(families.values(), key=spans, default=[])


def _cuts(parts: list[LexborNode], linked: list[list[int]]) -> list[int] | None:
    """Where each advert starts and the last one ends. What follows the last link shows where they divide."""
    if not all(0 < other[0] - one[-1] <= MOST_PARTS for one, other in pairwise(linked)):
        return None
    tags = [node.tag or "" for node in parts]
    between = tags[linked[-2][-1] + 1 : linked[-1][0]]
    trailing = sum(takewhile(bool, map(str.__eq__, between, tags[linked[-1][-1] + 1 :])))
    leading = len(between) - trailing
    starts = [max(other[0] - leading, one[-1] + 1) for one, other in pairwise([[-1], *linked])]
    cuts = [*starts, linked[-1][-1] + 1 + trailing]
    return cuts if cuts[-1] - cuts[0] > len(linked) else None
