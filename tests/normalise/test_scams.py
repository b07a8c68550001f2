import pytest

from doorstep.model.scams import SIGNS, warnings_in
from tests.normalise.test_features import read

# Each shows all five signs.
SCAMS = {
    "en": "I am currently working abroad, so I cannot show you the flat. The deposit must be paid before "
    "any viewing, by Western Union. I will then send the keys by courier.",
    "de": "Ich lebe beruflich im Ausland, eine Besichtigung ist daher leider nicht möglich. Die Kaution ist"
    " vor der Besichtigung per Western Union zu zahlen. Den Schlüssel erhalten Sie per Post.",
    "nl": "Ik woon momenteel in het buitenland en een bezichtiging is helaas niet mogelijk. De borg betaalt"
    " u voorafgaand aan de bezichtiging via MoneyGram. De sleutels stuur ik per post.",
    "fr": "Je suis actuellement à l'étranger et je ne peux pas vous faire visiter. La caution est à régler "
    "avant toute visite par mandat cash. Les clés vous seront remises par courrier.",
    "es": "Vivo en el extranjero y no puedo enseñar el piso. La fianza se abona antes de la visita por "
    "Western Union. Le haré llegar las llaves por mensajería.",
    "it": "Mi trovo all'estero e non posso mostrare la casa. La caparra va versata prima della visita con "
    "ricarica Postepay. Riceverete le chiavi tramite corriere.",
    "pt": "Estou no estrangeiro e não posso mostrar a casa. A caução é paga antes da visita por Western "
    "Union. As chaves seguem pelo correio.",
    "pl": "Mieszkam za granicą i nie mogę pokazać mieszkania. Kaucję należy wpłacić przed obejrzeniem przez"
    " Western Union. Klucze dostarczę kurierem.",
}


@pytest.mark.parametrize("language", SCAMS)
def test_a_scam_shows_every_sign_in_its_own_words(language):
    words = read(language, description=SCAMS[language]).feature_words

    assert SIGNS.keys() - words.keys() == set()
    assert all(words[sign] in SCAMS[language] for sign in SIGNS)
    assert len(warnings_in(words)) == len(SIGNS)


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("en", "No pets, deposit by Western Union"),
        ("en", "There is no lift and the deposit is due before the viewing."),
        ("en", "No pets deposit before viewing"),
        ("en", "Western Union only, no cash"),
        ("en", "I am not in the country so the keys will be mailed to you."),
        ("en", "I live overseas. No viewings."),
        ("sv", "Depositionen betalas via Western Union."),
    ],
)
def test_a_denial_of_something_else_excuses_nothing(language, text):
    assert warnings_in(read(language, description=text).feature_words)


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("en", "Send a holding deposit and you can view the flat afterwards."),
        ("de", "Bitte überweisen Sie die Kaution, danach vereinbaren wir einen Besichtigungstermin."),
        ("nl", "Eerst de borg overmaken, daarna kunt u de woning bezichtigen."),
        ("fr", "Merci de verser d'abord la caution, la visite aura lieu ensuite."),
        ("es", "Para ver el piso es necesario ingresar primero la fianza."),
        ("it", "Chiedo un acconto prima di fissare la visita."),
    ],
)
def test_paying_first_and_viewing_later_is_an_advance_payment(language, text):
    assert "advance_payment" in read(language, description=text).feature_words


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("en", "We will never ask you to pay a deposit before a viewing."),
        ("en", "Do not wire funds (Western Union, MoneyGram)."),
        ("en", "No payment is needed before viewing."),
        ("en", "The deposit is not due before the viewing."),
        ("en", "Western Union is not accepted."),
        ("en", "Beware of people who send keys by post."),
        ("en", "The flat is opposite Western Union."),
        ("en", "The owner is living abroad, and we manage the flat."),
        ("en", "I am working abroad for a year. No viewings on Sundays."),
        ("en", "The deposit is due before you move in. Key features: close to the post office."),
        ("de", "Keine Vorkasse, keine Kaution vor der Besichtigung."),
        ("de", "Überweisen Sie niemals Geld vor der Besichtigung."),
        ("nl", "Betaal nooit borg voor de bezichtiging."),
        ("fr", "Aucun paiement avant la visite."),
        ("es", "No pedimos ningún pago antes de la visita."),
        ("it", "Nessuna caparra prima della visita."),
        ("pt", "Não pedimos sinal antes da visita."),
        ("pl", "Nie pobieramy kaucji przed obejrzeniem."),
    ],
)
def test_an_honest_advert_gets_no_warning(language, text):
    assert warnings_in(read(language, description=text).feature_words) == []
