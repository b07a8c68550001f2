"""The smallest workbooks of each format that calamine opens. `cells` is text by (row, column), from 0."""

import io
from itertools import groupby
from struct import pack
from zipfile import ZipFile


def ods(cells):
    def gap(tag, count, unit):
        return f'<table:table-{tag} table:number-{unit}-repeated="{count}"' if count else ""

    xml, next_row = "", 0
    for row, places in groupby(sorted(cells), lambda place: place[0]):
        if blank := gap("row", row - next_row, "rows"):
            xml += f"{blank}><table:table-cell/></table:table-row>"
        xml, next_row, next_column = xml + "<table:table-row>", row + 1, 0
        for _, column in places:
            if blank := gap("cell", column - next_column, "columns"):
                xml += f"{blank}/>"
            text, next_column = cells[row, column], column + 1
            xml += f'<table:table-cell office:value-type="string"><text:p>{text}</text:p></table:table-cell>'
        xml += "</table:table-row>"
    xml = f'<table:table table:name="S">{xml}</table:table>'
    return _zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest:manifest/>",
            "content.xml": f"<office:spreadsheet>{xml}</office:spreadsheet>",
        }
    )


def xlsb(cells):
    def record(kind, data=b""):
        return bytes([kind] if kind < 128 else [kind & 127 | 128, kind >> 7]) + bytes([len(data)]) + data

    def wide(text):
        return pack("<I", len(text)) + text.encode("utf-16-le")

    rows = b"".join(
        record(0, pack("<I", row) + bytes(13)) + record(6, pack("<II", column, 0) + wide(text))
        for (row, column), text in sorted(cells.items())
    )
    sheet = record(0x9C, pack("<II", 0, 1) + wide("rId1") + wide("S"))
    kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    link = '<Relationships><Relationship Id="rId1" Type="{}" Target="{}"/></Relationships>'.format
    return _zipped(
        {
            "_rels/.rels": link(f"{kind}/officeDocument", "xl/workbook.bin"),
            "xl/workbook.bin": record(0x83)
            + record(0x8F)
            + sheet
            + record(0x90)
            + record(0x9D, bytes(26))
            + record(0x84),
            "xl/_rels/workbook.bin.rels": link(f"{kind}/worksheet", "worksheets/sheet1.bin"),
            "xl/worksheets/sheet1.bin": record(0x81)
            + record(0x94, bytes(16))
            + record(0x91)
            + rows
            + record(0x92),
        }
    )


def xls(cells):
    def record(kind, data=b""):
        return pack("<HH", kind, len(data)) + data

    def start(kind):
        return record(0x809, pack("<HH", 0x600, kind) + bytes(12))

    def book(sheet_at):
        return start(5) + record(0x85, pack("<I", sheet_at) + b"\0\0\1\0S") + record(0x0A)

    labels = (
        record(0x204, pack("<4HB", *at, 0, len(text), 0) + text.encode())
        for at, text in sorted(cells.items())
    )
    return _compound(book(len(book(0))) + start(0x10) + b"".join(labels) + record(0x0A))


def _compound(stream):
    """A header, one sector of links, one of directory, and the stream's eight."""
    end, free = 0xFFFFFFFE, 0xFFFFFFFF

    def entry(name, kind, child, first, size):
        head = name.encode("utf-16-le").ljust(64, b"\0") + pack(
            "<HBB3I", 2 * len(name) + 2, kind, 1, free, free, child
        )
        return head.ljust(116, b"\0") + pack("<IQ", first, size)

    header = bytes.fromhex("d0cf11e0a1b11ae1") + bytes(16) + pack("<5H6x", 0x3E, 3, 0xFFFE, 9, 6)
    header += pack("<10I", 0, 1, 1, 0, 4096, end, 0, end, 0, 0)
    links = pack("<10I", 0xFFFFFFFD, end, *range(3, 10), end)
    directory = entry("Root Entry", 5, 1, end, 0) + entry("Workbook", 2, free, 2, 4096)
    return (
        header.ljust(512, b"\xff")
        + links.ljust(512, b"\xff")
        + directory.ljust(512, b"\0")
        + stream.ljust(4096, b"\0")
    )


def _zipped(parts):
    with ZipFile(file := io.BytesIO(), "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return file.getvalue()
