"""Made-up rolls and signals, loaded the way the commands load them."""

import asyncio
import csv
import io
from concurrent.futures import ThreadPoolExecutor

from doorstep.jobs.once import settle_records
from doorstep.records.lists.rows import every_row
from doorstep.records.lists.saved import list_named, save_list
from doorstep.records.queries import SignalFilter, find_files, find_signals
from doorstep.records.stages import land_files
from doorstep.store.users import operator_id

ROLL = """PARID,SITUS,OWNER,MAIL_ADDR1,MAIL_ADDR2,MARKET_VALUE
A01 0001,10 ALDER ST,ARKWELL ADA,10 Alder Street,ELM GROVE OH 45999,100000
A01 0002,12 ALDER ST,SAMPLE HOLDINGS LLC,PO BOX 4,FARAWAY TX 79999,120000
A01 0003,14 ALDER ST,BRINDO BRAM,3 QUARRY RD,ELM GROVE OH 45999,200000
A01 0004,16 ALDER ST,CALLOWEN CORA,,,90000
A01 0005,18 ALDER ST,SAMPLE HOLDINGS LLC,P.O. Box 4,FARAWAY TX 79999,80000
"""


def table(headers, *rows):
    csv.writer(text := io.StringIO()).writerows([headers.split(","), *rows])
    return text.getvalue()


def settle(installation):
    """In a thread, so that a test with a running loop can call it too."""
    with ThreadPoolExecutor(1) as pool:
        pool.submit(asyncio.run, settle_records(installation)).result()


def load(
    installation,
    content,
    holds="foreclosure",
    name=None,
    county="Elm",
    corrections=None,
    source=None,
    **options,
):
    """Returns the file's row, with how its reading went."""
    name = name or f"{holds}.csv"
    file = (name, content.encode() if isinstance(content, str) else content)
    ids = land_files(
        installation,
        [file],
        county=county,
        holds=holds,
        source=source or name,
        corrections=corrections or {},
        **options,
    )
    settle(installation)
    with installation.db.read() as connection:
        return find_files(connection, ids)[0]


def stored(installation):
    with installation.db.read() as connection:
        return find_signals(connection, SignalFilter(), owners=True, limit=100_000)


def placed(installation):
    """Each signal's parcel, or else its state."""
    return [one["parcel_id"] or one["state"] for one in stored(installation)]


def make_list(installation, rule, name="mine", **options):
    with installation.db.write() as connection:
        return save_list(
            connection, operator_id(connection, installation.now()), name, rule, installation.now(), **options
        )


def list_of(installation, rule=None, name="mine"):
    """The list's rows by parcel id. With a rule, it is saved first."""
    if rule:
        make_list(installation, rule, name)
    with installation.db.write() as connection:
        saved = list_named(connection, operator_id(connection, installation.now()), name)
        return {
            row["parcel_id"]: row for row in every_row(connection, saved, installation.now(), owners=True)
        }


def pdf(*lines):
    """One page with a text layer."""
    escaped = (line.replace("(", r"\(").replace(")", r"\)") for line in lines)
    stream = "BT /F1 13 Tf 50 740 Td 20 TL " + " ".join(f"({line}) Tj T*" for line in escaped) + " ET"
    objects = (
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        "<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 4 0 R"
        "/Resources<</Font<</F1<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>",
        f"<</Length {len(stream)}>>stream\n{stream}\nendstream",
    )
    body = "".join(f"{number} 0 obj\n{text}\nendobj\n" for number, text in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>\n%%EOF".encode()


def scan(*lines):
    """The same page as a picture in a PDF."""
    import pypdfium2

    with pypdfium2.PdfDocument(pdf(*lines)) as document:
        document[0].render(scale=2, grayscale=True).to_pil().save(file := io.BytesIO(), "PDF", resolution=144)
    return file.getvalue()
