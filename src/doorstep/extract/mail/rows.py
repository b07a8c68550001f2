"""A message as the rows that its reader sees. Mail is laid out in tables, whose markup says little else."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from html import escape, unescape

from selectolax.lexbor import LexborNode

MOST_ROWS = 5000
SMALLEST_PHOTO = 70  # pixels across

_INLINE = frozenset(["a", "span", "b", "strong", "i", "em", "u", "font", "sup", "sub", "small", "big", "wbr"])
_UNSEEN = frozenset(["style", "script", "title", "s", "del", "strike"])  # what is struck out is an old price
_UNSEEN_STYLE = re.compile(r"display:\s*none|line-through", re.IGNORECASE)
_HEADINGS = frozenset(["h1", "h2", "h3", "h4", "h5"])
_OUTLOOK_BUTTON = re.compile(r'<v:\w+[^<>]*\shref="([^"]+)"')
_ADDRESS = re.compile(r"(?:https?://|www\.)\S+|(?<!\S)[^\s@]+@[^\s@]+\.\w\S*")
_DECORATION = re.compile(r"logo|icon|badge|spacer|pixel|\.gif|\.svg", re.IGNORECASE)
_EMPTY_LINES = re.compile(r"\n\n+")
_URL = re.compile(r"""(?:[<(\[] ?)?(https?://[^\s<>"]*[^\s<>".,;:)\]])(?: ?[>)\]])?""")


@dataclass(slots=True)
class Row:
    """A line of text, or a photo."""

    gap: float  # how deep the box is that holds both it and the row before: the lower, the further apart
    text: str = ""
    markup: str = ""
    photo: str | None = None
    is_heading: bool = False
    links: dict[str, str] = field(default_factory=dict)  # each link's label


def rows_of(body: LexborNode) -> list[Row]:
    """A message's visible rows, without web and e-mail addresses, which may name the recipient."""
    rows, row = list[Row](), Row(0)

    def end_row(gap: float) -> None:
        nonlocal row
        row.text, row.markup = " ".join(row.text.split()), " ".join(row.markup.split())
        if row.text or row.photo or row.links:
            rows.append(row)
            row = Row(gap)
        else:
            row.gap = min(row.gap, gap)

    for node, depth, link, is_heading in _walk(body):
        if len(rows) >= MOST_ROWS:
            break
        if node is None:
            end_row(depth)
        elif node.is_text_node:
            text = _ADDRESS.sub(" ", written := node.text() or "")
            spaced = text if node.parent and node.parent.tag == "sup" else f" {text}"
            row.text += spaced
            row.markup += escape(spaced)
            row.is_heading |= is_heading and bool(text.strip())
            if link and written.strip():
                row.links[link] = " ".join(f"{row.links.get(link, '')} {text}".split())
        elif node.tag == "br":
            end_row(depth if row.text.strip() or row.links else depth - 0.5)
        elif photo := _photo_of(node):
            end_row(depth)
            row.photo, row.links = photo, {link: node.attrs.sget("alt")} if link else {}
            end_row(depth)
        elif node.tag == "img":
            name = node.attrs.sget("src").partition("?")[0].rpartition("/")[2]
            row.markup += f'<img width="16" src="{escape(name)}" alt="{escape(node.attrs.sget("alt"))}">'
        elif node.is_comment_node:
            row.links |= dict.fromkeys(map(unescape, _OUTLOOK_BUTTON.findall(node.html or "")), "")
        elif node.tag == "a" and link and node.first_child is None:
            above = rows[-1].text if rows and not rows[-1].links and rows[-1].gap <= row.gap else ""
            row.links.setdefault(link, row.text.strip() or above)
    end_row(0)
    return rows


def _walk(body: LexborNode) -> Iterator[tuple[LexborNode | None, int, str | None, bool]]:
    """Each visible node with its depth, its link and whether it is in a heading. None is a box's edge."""
    stack: list[tuple[LexborNode | None, int, str | None, bool]] = [(body, 0, None, False)]
    while stack:
        node, depth, link, is_heading = step = stack.pop()
        if node is None or not node.is_element_node:
            yield step
            continue
        if node.tag in _UNSEEN or _UNSEEN_STYLE.search(node.attrs.sget("style")):
            continue
        link = (node.attrs.sget("href").strip() or link) if node.tag == "a" else link
        is_box = node.tag not in _INLINE and node.tag not in ("br", "img")
        if is_box:
            yield None, depth, None, False
            stack.append((None, depth, None, False))
        yield node, depth + is_box, link, is_heading
        inside = (depth + is_box, link, is_heading or node.tag in _HEADINGS)
        stack += [(child, *inside) for child in reversed(list(node.iter(include_text=True)))]


def _photo_of(node: LexborNode) -> str | None:
    if not node.is_element_node:
        return None
    source = node.attrs.sget("src" if node.tag == "img" else "background").strip()
    width = node.attrs.sget("width").removesuffix("px")
    is_small = width.isdecimal() and len(width) < 5 and int(width) < SMALLEST_PHOTO
    is_decoration = is_small or _DECORATION.search(
        f"{source.partition('?')[0]} {node.attrs.sget('alt')[:20]}"
    )
    return source if source and not is_decoration else None


def text_as_html(text: str) -> str:
    """Turn a plain-text message into HTML. Ruled lines part sections, and empty lines part paragraphs."""
    lines = "\n".join(line.lstrip("> \t").rstrip() for line in text.splitlines())
    return "".join(
        f"<div>{''.join(map(_paragraph, _EMPTY_LINES.split(section)))}</div>"
        for section in re.split(r"(?m)^[-=_*]{3,}$", lines)
    )


def _paragraph(text: str) -> str:
    return f"<div>{''.join(map(_line, text.splitlines()))}</div>"


def _line(line: str) -> str:
    pieces = [escape(piece) for piece in _URL.split(line)]
    pieces[::2] = [words.replace("*", "") for words in pieces[::2]]
    pieces[1::2] = [f'<a href="{url}"></a>' for url in pieces[1::2]]
    return f"<p>{''.join(pieces)}</p>"
