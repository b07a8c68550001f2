"""Whether a document is a filing, and its words: from a PDF's text layer, or from Tesseract for a scan."""

import io
import os
import shutil
import subprocess
import threading
from collections.abc import Generator, Iterator
from itertools import islice
from typing import TYPE_CHECKING

from doorstep.extract.tables import Cells, read_cells
from doorstep.extract.tables.rows import encoding_of
from doorstep.model import DoorstepError
from doorstep.model.remedies import install_extra
from doorstep.records.read.columns import count_known
from doorstep.records.read.html_tables import html_cells, is_html, parse_html

if TYPE_CHECKING:
    from PIL.Image import Image


MOST_PAGES = 200
DOTS_PER_INCH = 200
_LONGEST_SIDE = 4000
_STAMP = 300  # a scan may carry this many characters of real text: the clerk's stamp
_PICTURES = (b"\x89PNG", b"\xff\xd8\xff", b"II*\0", b"MM\0*")
_PDFIUM = threading.Lock()  # it is not safe in two threads at once


class NeedsTool(DoorstepError):
    """The document is sound, and can be read once something is installed."""


def is_filing(content: bytes) -> bool:
    return _is_pdf(content) or content.startswith(_PICTURES)


def filing_text(content: bytes) -> str:
    if _is_pdf(content):
        pages = _one_at_a_time(_pdf_pages(content))
        return "\n\n".join(page if isinstance(page, str) else _recognise(page) for page in pages)
    if content.startswith(_PICTURES):
        return "\n\n".join(map(_recognise, _picture_pages(content)))
    if is_html(content):
        tree = parse_html(content)
        tree.strip_tags(["script", "style"])
        return tree.text(separator="\n")
    return content.decode(encoding_of(content), errors="replace")


def _is_pdf(content: bytes) -> bool:
    return b"%PDF-" in content[:1024]


def _one_at_a_time(pages: Generator["str | Image"]) -> Iterator["str | Image"]:
    """Yield a PDF's pages, holding PDFium's lock only while each is taken out.

    A scanned page takes seconds to read, in which another thread may use PDFium.
    """
    try:
        while True:
            with _PDFIUM:
                page = next(pages, None)
            if page is None:
                return
            yield page
    finally:
        with _PDFIUM:
            pages.close()


def _pdf_pages(content: bytes) -> Generator["str | Image"]:
    try:
        import pypdfium2 as pdfium
    except ImportError:
        raise NeedsTool("Reading a PDF needs the 'records' extra.", install_extra("records")) from None
    try:
        with pdfium.PdfDocument(content) as document:
            _check_length("PDF", len(document))
            for page in document:
                text = page.get_textpage().get_text_range()
                has_picture = any(page.get_objects(filter=[pdfium.raw.FPDF_PAGEOBJ_IMAGE]))
                if len(text.strip()) > _STAMP or not has_picture:
                    yield text.replace("\ufffe", "-")  # how PDFium marks a hyphen at a line's end
                else:
                    scale = min(DOTS_PER_INCH / 72, _LONGEST_SIDE / max(page.get_size()))
                    yield page.render(scale=scale, grayscale=True).to_pil().copy()
    except pdfium.PdfiumError as error:
        raise DoorstepError(
            f"This PDF cannot be read: {str(error).rstrip('.')}. Download it again, or print it to a new PDF."
        ) from None


def _check_length(what: str, pages: int) -> None:
    if pages > MOST_PAGES:
        raise DoorstepError(
            f"This {what} has {pages} pages. A filing may have {MOST_PAGES}. "
            "Load each filing as a file of its own."
        )


def _picture_pages(content: bytes) -> Iterator["Image"]:
    from PIL import Image, ImageOps, ImageSequence

    try:
        with Image.open(io.BytesIO(content)) as picture:
            _check_length("picture", getattr(picture, "n_frames", 1))
            for frame in ImageSequence.Iterator(picture):
                yield ImageOps.exif_transpose(frame).convert("L")
    except (OSError, Image.DecompressionBombError) as error:
        raise DoorstepError(f"This picture cannot be read: {error}. Save it again as PNG or PDF.") from None


def _recognise(page: "Image") -> str:
    if not (tesseract := shutil.which("tesseract")):
        raise NeedsTool(
            "This is a scan, which needs Tesseract. Install it (Debian: apt install tesseract-ocr)."
        )
    page.save(picture := io.BytesIO(), "PPM")
    # As one block of text: left to find the columns itself, it takes a streak for a gutter.
    command = [tesseract, "stdin", "stdout", "--psm", "6", "--dpi", str(DOTS_PER_INCH)]
    alone = os.environ | {"OMP_THREAD_LIMIT": "1"}
    try:
        done = subprocess.run(command, input=picture.getvalue(), capture_output=True, env=alone, timeout=180)
    except subprocess.TimeoutExpired:
        raise DoorstepError(
            "Tesseract took over three minutes on one page. Scan it again at a lower resolution."
        ) from None
    if done.returncode:
        reason = done.stderr.decode(errors="replace").strip(". \n")[-200:]
        raise NeedsTool(f"Tesseract failed: {reason}. Check that it is installed with its English data.")
    return done.stdout.decode(errors="replace")


def is_prose(content: bytes, name: str) -> bool:
    if is_filing(content):
        return True
    if is_html(content):
        return not html_cells(content).headers
    # Counties publish both delimited tables and notices as .txt.
    return name.lower().endswith(".txt") and not _is_a_table(read_cells(content, name, (), count_known))


def _is_a_table(cells: Cells) -> bool:
    """Whether the cells have known headers and mostly full rows.

    A caption's commas make headers too, `Plaintiff, vs. ..., Defendant`, but its lines make no rows.
    """
    full = [not row.problem and sum(map(bool, row.cells)) > 1 for row in islice(cells.rows(), 50)]
    return count_known(cells.headers) >= 2 and sum(full) >= len(full) / 2
