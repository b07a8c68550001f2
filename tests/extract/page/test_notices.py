import pytest

import doorstep

FILTERS = "<form><select><option>€ 500</option><option>€ 1.000</option></select><button>OK</button></form>"


def kind_of(language, body, path):
    page = f'<html lang="{language}"><title>Acme</title><main>{body}</main><footer>Acme</footer>'
    return doorstep.parse(page.encode(), f"https://acme.example{path}").kind


def search_that_says(language, sentence):
    return kind_of(language, f"<h1>Acme</h1>{FILTERS}<div><p>{sentence}</p></div>", "/list?max=500")


@pytest.mark.parametrize(
    ("language", "sentence"),
    [
        ("en", "We have nothing to let just now, but register and we'll be in touch."),
        ("en", "We do not currently have any apartments available."),
        ("en", "No floor plans match your search"),
        ("en", "Showing 0 - 0 of 0"),
        ("nl", "Al onze woningen zijn op dit moment verhuurd."),
        ("fr", "Nous n'avons pas de logement disponible pour le moment."),
        ("ro", "Momentan nu avem oferte disponibile."),
        ("hu", "A keresési feltételeknek megfelelő ingatlan nem található."),
        ("ru", "Объявлений не найдено."),
        ("el", "Δεν υπάρχουν αγγελίες με αυτά τα κριτήρια."),
    ],
)
def test_a_search_that_found_nothing_is_empty_in_any_wording(language, sentence):
    assert search_that_says(language, sentence) == "empty"


@pytest.mark.parametrize(
    ("language", "sentence"),
    [
        ("en", "Don't miss our properties currently on offer."),
        ("en", "No fees on available properties."),
        ("en", "No floor plans available"),
        ("en", "JavaScript is not enabled, so listings are not available."),
        ("en", "0 properties. There was a problem fetching the listings."),
        ("en", "No results. We couldn't complete your search, please try again later."),
        ("ru", "Не пропустите новые объявления, подходящие вам."),
    ],
)
def test_another_denial_or_a_failure_proves_nothing(language, sentence):
    assert search_that_says(language, sentence) == "unreadable"


@pytest.mark.parametrize(
    ("language", "sentence"),
    [
        ("en", "The property you are looking for has now been let."),
        ("nl", "Het object dat u zoekt is niet meer in ons aanbod."),
        ("de", "Die Wohnung wurde bereits vermietet."),
        ("fr", "Trop tard, ce logement a déjà trouvé preneur."),
    ],
)
def test_a_notice_above_an_advert_ends_it(language, sentence):
    body = f"<div><p>{sentence}</p></div><h1>Mill 12</h1><p>€ 1.250</p><p>75 m²</p>"
    assert kind_of(language, body, "/o/7123457/mill") == "gone"
