"""What alert e-mails say around their cards. A message may be forwarded, so every language is tried."""

import re

_MANAGES = re.compile(
    r"unsub|opt.?out|preferences|settings|stop (?:th|alert|receiv|e-?mail)|frequency|not interested"
    r"|(?:manage|edit|change|remove|delete|cancel|pause|turn off|update)\W?(?:\w+\W){0,3}?"
    r"(?:alert|search|e-?mail|notif|subscri)"
    r"|afmeld|uitschrijv|voorkeuren|zoek(?:opdracht|profiel) (?:\w+ )?(?:wijzig|verwijder|aanpass|stop|beher)"
    r"|abmeld|abbestell|deaktivier|verwalten|einstellungen|such\w+ (?:löschen|ändern|bearbeiten|beenden)"
    r"|d[ée]sabonn|d[ée]sinscri|fréquence|(?:mon|mes) alerte"
    r"|(?:gérer|modifier|supprimer|arrêter|désactiver|suspendre) "
    r"|d[ae]r[st]e de baja|cancelar|de[ij]x?ar de rec|(?:gerir|gestionar|editar|desac?tivar|eliminar) "
    r"|disiscriv|annulla|disattiva|gestisci|wypisz|rezygn|wyłącz|avregistr|avslut|stopp e-?post|endre søk"
    r"|meld deg av|peru(?:uta)? tilaus|отпис",
    re.IGNORECASE,
)
_SEARCH = re.compile(
    r"\b(?:your|saved) (?:\w+ )?(?:search|alert|criteria)|search (?:criteria|alert)"
    r"|\bzoek(?:opdracht|profiel|criteria)|\bsuch(?:auftr|agent|profil|kriterien)"
    r"|\b(?:ihre|deine|gespeicherte)[rn]? (?:\w+ )?suche|\b(?:votre|vos|ta) (?:recherche|alerte|critère)"
    r"|\b(?:tus?|sus?|tuas?|suas?|teus|seus) (?:búsqueda|pesquisa|busca|crit[eé]rios|alerta)"
    r"|\b(?:tua|tue|tuoi) (?:ricerc|criteri)|\btwo\w+ (?:wyszukiwa|kryteri)|\bsøket\b|\blagrede søk"
    r"|\bdin (?:bevakning|sökning|søgning|søgeagent)|\bhakuvah",
    re.IGNORECASE,
)
_GREETING = re.compile(
    r"(?:hi|hello|dear|hallo|beste|hoi|hei|hej|bonjour|hola|olá|ciao|guten tag|sehr geehrter?|liebe[r ])\b"
    r"|(?:from|to|von|an|van|aan|de|à|subject|betreff|objet) ?:",
    re.IGNORECASE,
)
_BOUND = re.compile(
    r"\b(?:up to|under|below|max\w*|tot|bis(?: zu)?|jusqu.à|moins de|entre|between|hasta|até|fino a)\W*$",
    re.IGNORECASE,
)
_BOUND_AFTER = re.compile(r" ?(?:max|(?:à|to|tot|bis|a) \W?\d{3})", re.IGNORECASE)
_AT_LEAST = re.compile(r"\d\+ |\b(?:at least|minimum|mindestens|minimaal)\b|\bmin\.?$", re.IGNORECASE)
_AGENT = re.compile(r"(?:marketed|listed|listing|offered|presented|brokered) by\b", re.IGNORECASE)
_VIEWS = re.compile(
    r"^\W*(?:view|see|show|read|more (?:info|detail|photo)\w*|full detail\w*|details?"
    r"|bekijk|meer|voir|découvrir|en savoir|consulter|ver"
    r"|mehr|zu[mr]|vedi|guarda|scopri|zobacz|se|vis|visa|katso|link)\b|\b(?:ansehen|anzeigen|bekijken)\W*$",
    re.IGNORECASE,
)
_ACTS = re.compile(
    r"^\W*(?:conta[ct]\w*|kontakt\w*|call|e-?mail|ask|tour|book|request|schedule|save|share|hide|apply|get"
    r"|react|reageer|reply|send|nachricht|merken|appeler|envoyer|llamar|ligar|enviar|guardar|descartar)\b",
    re.IGNORECASE,
)
_ALL = re.compile(r"\b(?:all|alle|tou(?:te)?s|tod[oa]s|tutt[ie]|similar|results|updates)\b", re.IGNORECASE)
_PRIVATE_BUSINESS = re.compile(
    r"\b(?:mortgage|hypothe\w+|insurance|invoice|booking|reservation|order|statement|tenancy|valuation)s?/",
    re.IGNORECASE,
)
LONGEST_LABEL = 45


def manages_the_alert(url: str, label: str = "") -> bool:
    """Whether a link manages the subscription. Fetching one might end the alerts."""
    is_a_label = len(label) <= 2 * LONGEST_LABEL
    return bool(_MANAGES.search(f"{label if is_a_label else ''} {url.partition('?')[0]}"))


def is_private_business(url: str) -> bool:
    """Whether a link is about the recipient's own affairs.

    A lender's or an insurer's letter has a home's price and rooms too, and must never be stored.
    """
    return bool(_PRIVATE_BUSINESS.search(url.partition("?")[0]))


def names_the_search(text: str) -> bool:
    return bool(_SEARCH.search(text))


def addresses_the_reader(text: str) -> bool:
    return bool(_GREETING.match(text))


def is_a_bound(text: str, price: tuple[int, int]) -> bool:
    """Whether a price is a search's limit, as in `up to €1,500`, and not a home's."""
    return bool(_BOUND.search(text[: price[0]][-20:]) or _BOUND_AFTER.match(text, price[1]))


def says_at_least(text: str) -> bool:
    return bool(_AT_LEAST.search(text))


def names_the_agent(text: str) -> bool:
    return bool(_AGENT.match(text))


def is_a_button(label: str) -> bool:
    return len(label) <= LONGEST_LABEL and bool(_VIEWS.search(label) or _ACTS.search(label))


def does_more_than_show(label: str) -> bool:
    """Whether a label is that of a button that answers the advert, or leads to the whole search."""
    return is_a_button(label) and bool(_ACTS.search(label) or _ALL.search(label))
