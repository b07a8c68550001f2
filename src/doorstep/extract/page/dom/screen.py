"""What a page shows: its pieces of text in reading order, and the boxes (elements) that hold them.

Both are rows in parallel lists, so that everything under a box is one slice.
"""

import re
import sys
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from operator import sub

from selectolax.lexbor import LexborNode

from doorstep.model import DoorstepError

DEEPEST = 512  # where browsers stop nesting, too

# Marks, which a box passes on to everything inside it.
HIDDEN, STRUCK, LINK, CONTROL, HEADING, MENU = 1, 2, 4, 8, 16, 32
LEFTOVER = HIDDEN | STRUCK  # both mark a template's unused badge

_MARKS = {
    **dict.fromkeys(("del", "s", "strike"), STRUCK),
    **dict.fromkeys(("h1", "h2", "h3", "h4", "h5", "h6"), HEADING),
    "a": LINK,
    "button": CONTROL,
    "nav": MENU,
}
_NO_TEXT = frozenset(
    ("script", "style", "noscript", "template", "select", "datalist", "textarea", "link", "meta", "source")
) | {"-comment"}
_OPAQUE = frozenset(("svg", "img", "iframe", "video", "canvas", "input", "object", "title"))
_INLINE = frozenset(
    ("a", "abbr", "b", "bdi", "big", "code", "data", "del", "em", "font", "i", "img", "ins", "label")
) | frozenset(("mark", "s", "small", "span", "strike", "strong", "sub", "sup", "svg", "time", "u", "wbr"))
_MAYBE_MARKED = (
    '[hidden],dialog:not([open]),[style]:is([style*="none"],[style*="hidden"],[style*="line-through"]),'
    '[class*="hid"]:is(.hidden,.hide,.is-hidden),.d-none,.line-through'
)
_HIDING_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden")
_HIDING_CLASSES = frozenset(("hidden", "hide", "d-none", "is-hidden"))
_SHOWN_WHEN_WIDE = re.compile(r"[:-](?:block|flex|grid|inline|table|contents)|visible-|show-")

_LAST_KNOWN_TAG = 1000  # a tag that a page invents is numbered by its address in memory
_kinds: dict[int, tuple[str, int, bool]] = {}  # by the parser's number for the tag


class Screen:
    def __init__(self, root: LexborNode) -> None:
        # A row a piece of text:
        self.texts: list[str] = []
        self.holders: list[int] = []  # the box that it sits in
        self.ties: list[int] = []  # the depth of the nearest box that also holds the piece before
        self.starts_line: list[bool] = []
        # A row a box:
        self.nodes: list[LexborNode] = []
        self.tags: list[str] = []
        self.parents: list[int] = []
        self.marks: list[int] = []
        self.firsts: list[int] = []  # its pieces are texts[first:stop]
        self.stops: list[int] = []
        self.ends: list[int] = []  # the boxes inside it are those from its own row up to this one
        self._read(root)
        self.sizes: list[int] = list(map(sub, self.stops, self.firsts))  # in pieces
        self._reveal_curtained_page()

    def _read(self, root: LexborNode) -> None:
        """Fill the lists of pieces and boxes from the tree.

        It is one loop with no calls of its own, since it runs for every element of every page.
        """
        texts, holders, ties, starts_line = self.texts, self.holders, self.ties, self.starts_line
        nodes, tags, parents, marks = self.nodes, self.tags, self.parents, self.marks
        firsts, stops, ends = self.firsts, self.stops, self.ends
        styled = {node.mem_id: styled_marks(node) for node in root.css(_MAYBE_MARKED)}
        box, depth, mark, tie, new_line = -1, -1, 0, 0, True
        before = None  # the text node just read, while only comments have followed it
        children: Iterator[LexborNode] = iter([root])
        unfinished = []  # the children still to read of each box around this one
        while True:
            for node in children:
                tag, tag_mark, is_block = _kinds.get(node.tag_id) or _kind_of(node)
                if tag == "-text":
                    raw = node.text_content or ""
                    if before is not None:
                        before += _space_before(node) + raw
                        texts[-1] = " ".join(before.split())
                    elif raw == "2" and tags[box] == "sup" and texts:
                        texts[-1] += "²"
                    elif text := " ".join(raw.split()):
                        texts.append(text)
                        holders.append(box)
                        ties.append(tie)
                        starts_line.append(new_line)
                        tie, new_line, before = depth, False, raw
                elif tag not in _NO_TEXT or box < 0:
                    if depth >= DEEPEST:
                        raise too_deep()
                    own_mark = mark | tag_mark
                    if styled and node.mem_id in styled:
                        own_mark |= styled[node.mem_id]
                    nodes.append(node)
                    tags.append(tag)
                    parents.append(box)
                    marks.append(own_mark)
                    firsts.append(piece := len(texts))
                    stops.append(piece)
                    ends.append(end := len(nodes))
                    before = None
                    if tag not in _OPAQUE:
                        unfinished.append(children)
                        children = node.iter(True, True)
                        box, depth, mark = end - 1, depth + 1, own_mark
                        new_line = new_line or is_block
                        break
            else:  # the box ends
                if box < 0:
                    return
                stops[box], ends[box] = len(texts), len(nodes)
                new_line = new_line or tags[box] not in _INLINE
                if tie >= depth:
                    tie = depth - 1
                children, box, depth, before = unfinished.pop(), parents[box], depth - 1, None
                mark = marks[box]

    def _reveal_curtained_page(self) -> None:
        """Show a hidden box that holds nearly all of the text.

        A page may hide all of itself until its scripts have run.
        """
        for box in self._boxes_with_over(len(self.texts) * 9 // 10):
            if self.marks[box] & HIDDEN:
                self.reveal(box)
                return

    def reveal(self, box: int) -> None:
        """Takes a box as shown. What is hidden inside it stays so."""
        marks = self.marks
        marks[box] &= ~HIDDEN
        for inner in range(box + 1, self.ends[box]):
            hidden = (marks[self.parents[inner]] | styled_marks(self.nodes[inner])) & HIDDEN
            marks[inner] = marks[inner] & ~HIDDEN | hidden

    def _boxes_with_over(self, pieces: int) -> Iterator[int]:
        box = 0
        while box < len(self.sizes):
            if self.sizes[box] > pieces:
                yield box
                box += 1
            else:
                box = self.ends[box]

    @cached_property
    def text(self) -> str:
        """Everything that is not hidden, a line a block."""
        return self.text_of(0, "\n")

    def text_of(self, box: int, line_break: str = " ") -> str:
        """A box's text, without what is hidden inside it if the box itself is visible."""
        hidden = HIDDEN & ~self.marks[box]
        parts = [
            (line_break if self.starts_line[piece] else " ") + self.texts[piece]
            for piece in self.pieces(box)
            if not self.marks[self.holders[piece]] & hidden
        ]
        return "".join(parts).strip()

    def pieces(self, box: int) -> range:
        return range(self.firsts[box], self.stops[box])

    def holds(self, outer: int, box: int) -> bool:
        return outer <= box < self.ends[outer]

    def ancestors(self, box: int) -> Iterator[int]:
        while (box := self.parents[box]) >= 0:
            yield box

    def children(self, box: int) -> Iterator[int]:
        child = box + 1
        while child < self.ends[box]:
            yield child
            child = self.ends[child]

    def common_box(self, one: int, other: int) -> int:
        while not one <= other < self.ends[one]:
            one = self.parents[one]
        return one

    def boxes(self, tag: str, within: int = 0) -> Iterator[int]:
        boxes = self._by_tag.get(tag, [])
        return map(
            boxes.__getitem__, range(bisect_left(boxes, within), bisect_left(boxes, self.ends[within]))
        )

    @cached_property
    def _by_tag(self) -> dict[str, list[int]]:
        by_tag = defaultdict(list)
        for box, tag in enumerate(self.tags):
            by_tag[tag].append(box)
        return by_tag


def too_deep() -> DoorstepError:
    return DoorstepError(
        f"The page nests its elements more than {DEEPEST} deep, which is the limit. "
        "Use another page of the site."
    )


def _kind_of(node: LexborNode) -> tuple[str, int, bool]:
    """A node's tag, the marks that the tag gives, and whether it is a block."""
    tag = sys.intern(node.tag or "-comment")
    kind = tag, _MARKS.get(tag, 0), tag not in _INLINE
    if node.tag_id <= _LAST_KNOWN_TAG:
        _kinds[node.tag_id] = kind
    return kind


def _space_before(text: LexborNode) -> str:
    """The space that stood before the comment ahead of a text node, if any.

    React parts the words of one sentence with comments, and the spaces between them are nodes too.
    """
    comment = text.prev
    earlier = comment and comment.prev
    return " " if earlier is not None and earlier.is_empty_text_node else ""


def is_plainly_shown(element: LexborNode) -> bool:
    """Whether nothing at all hides it, which takes no `Screen` to tell."""
    around: LexborNode | None = element
    while around is not None and not (around.tag in _NO_TEXT or styled_marks(around) & HIDDEN):
        if around.tag == "body":
            return True
        around = around.parent
        if around is not None and around.tag in _OPAQUE:
            break
    return False


def styled_marks(node: LexborNode) -> int:
    attributes = node.attributes
    style, classes = attributes.get("style") or "", attributes.get("class") or ""
    streamed = (attributes.get("id") or "").startswith("S:")  # React moves these into place
    hidden = (
        ("hidden" in attributes and not streamed)
        or (node.tag == "dialog" and "open" not in attributes)
        or _HIDING_STYLE.search(style)
        or (not _HIDING_CLASSES.isdisjoint(classes.split()) and not _SHOWN_WHEN_WIDE.search(classes))
    )
    return (HIDDEN if hidden else 0) | (STRUCK if "line-through" in style + classes else 0)
