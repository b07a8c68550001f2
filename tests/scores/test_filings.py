from tests.support.needs import program, score


def test_filings_give_their_properties():
    program("tesseract")
    figures = score("filings")
    assert figures["found"] >= 0.9
    assert figures["signals"] <= figures["records"] + 1
