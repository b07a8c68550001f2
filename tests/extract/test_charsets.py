"""Pages, feeds and county tables are decoded as a browser would."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from doorstep.extract.charsets import decode_markup
from doorstep.extract.page.dom.document import open_document
from doorstep.records.read.html_tables import parse_html

URL = "https://portal.example/"
LABELLED = [
    ("latin1", b"Gr\xf6\xdfe \x80", "Größe €"),
    ("ISO_8859-1", b"\x80 \x96", "€ –"),
    ("iso-8859-9", b"Be\xfeikta\xfe \x80", "Beşiktaş €"),
    ("gb2312", b"60\xa9\x4f \x80", "60㎡ €"),
    ("euc-jp", b"60\xad\xd6 \xad\xa1", "60㎡ ①"),
    ("iso-2022-jp", b"60\x1b$B-V\x1b(B", "60㎡"),
    ("x-sjis", b"60\x87\x75", "60㎡"),
    ("ks_c_5601-1987", b"60\xa7\xb3 \x8c\x63", "60㎡ 똠"),
    ("big5", b"60\xa2\x54 \xa3\xe1", "60㎡ €"),
    ("tis-620", b"\xdf \x80", "฿ €"),
]


@pytest.mark.parametrize(("label", "body", "text"), LABELLED, ids=[label for label, *_ in LABELLED])
def test_a_label_means_what_it_does_on_the_web_wherever_it_is_written(label, body, text):
    assert open_document(b"<p>" + body, URL, content_type=f"text/html; charset={label}").text == text
    for meta in (
        f"<meta charset={label}>",
        f'<META http-equiv=Content-Type content="text/html; charset={label}">',
    ):
        page = f"{meta}<p>".encode() + body
        assert open_document(page, URL).text == parse_html(page).text() == text
    assert decode_markup(f'<?xml version="1.0" encoding="{label}"?><a>'.encode() + body).endswith(f">{text}")


@pytest.mark.parametrize(
    ("content", "label"),
    [
        ("<p>Größe 5 €".encode("utf-8-sig"), "latin1"),
        ("<p>Größe 5 €".encode("utf-16"), "utf-8"),
        ("<meta charset=koi8-r><p>Größe 5 €".encode("cp1252"), "latin1"),
        ("<p>Größe 5 €".encode(), "us-ascii"),
    ],
    ids=range(4),
)
def test_the_byte_order_mark_outranks_the_header_and_that_the_page(content, label):
    assert open_document(content, URL, content_type=f"text/html; charset={label}").text == "Größe 5 €"


@given(st.binary(max_size=60), st.sampled_from([None, "nonsense", "hex", "utf-16", "gbk", "iso-2022-kr"]))
def test_any_bytes_under_any_label_give_text_that_can_be_stored(content, label):
    text = decode_markup(content, label)
    assert text.encode().decode() == text
