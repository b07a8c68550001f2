"""Prices in a text, what each is the price of, and whether a sum is the size of a rent or of a purchase."""

import re
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal, cast

from doorstep.model import Period, Transaction
from doorstep.normalise.amounts import Amount, find_amounts
from doorstep.normalise.locales import Locale
from doorstep.normalise.numbers import NUMBER, skip
from doorstep.normalise.terms import Hit, Terms, flatten
from doorstep.normalise.words import Vocabulary

PriceRole = Literal[
    "asking",
    "debt_free",
    "total",
    "per_area",
    "deposit",
    "service_charge",
    "old",
    "mortgage",
    "discount",
    "other",
]

_PRICE_ITSELF = ("debt_free", "asking", "total")  # in order of preference
_LABEL_REACH = 48
_LEAST_BARE_RENT = 60  # under this, "12 pm" is a time and "3 per week" a count
_CHANGES = frozenset(["-", "↓", "↓ ", "▼", "▼ ", "↑", "↑ ", "▲", "▲ "])  # by how much the price has moved
# A label does not reach across another number or the end of a sentence.
_CLAUSE_END = re.compile(r"(?<!m)(?<!ft)\d|[|•·;!?]|[^\W\d_]{5}\.\s")
_OWN_VALUE = re.compile(r"[ \t]*[:=]|\s*(?:\S{1,3} ?)?\d")

# Roughly how many units a euro buys. Only the order of magnitude matters; nothing is converted with these.
_PER_EURO = {
    1: "EUR USD GBP CHF CAD AUD NZD SGD BGN BAM AZN JOD",
    0.4: "KWD BHD OMR",
    4: "AED SAR QAR PLN RON ILS MYR PEN GEL TND BYN",
    8: "DKK SEK NOK BRL CNY HKD MAD GHS",
    25: "CZK MXN ZAR TWD MDL THB",
    50: "TRY UAH EGP PHP UYU DOP MUR",
    120: "INR RUB JPY RSD ISK KES DZD BDT NPR",
    400: "HUF PKR LKR KZT AMD CRC XOF XAF",
    1400: "NGN KRW CLP ARS",
    4000: "COP TZS UGX",
    20_000: "IDR VND",
    80_000: "IRT",
    800_000: "IRR",
    0.03: "CLF",
}
_RATES = {code: rate for rate, codes in _PER_EURO.items() for code in codes.split()}


@dataclass(slots=True)
class Price:
    amount: Decimal  # the lower end of a range
    currency: str | None  # as the text names it; None if it does not
    period: Period | None = None
    role: PriceRole = "asking"  # also when nothing says what it is for
    span: tuple[int, int] = (0, 0)
    upper: Decimal | None = None


def find_prices(text: str, locale: Locale) -> list[Price]:
    """Every sum of money in the text. With no currency, only one in lakh or 万, or a rent: `475 pw`."""
    flat = flatten(text)
    amounts = find_amounts(text, flat, locale)
    return _describe(
        [one for one in amounts if one.is_money or _is_bare_rent(one, flat, locale)], flat, locale
    )


def _is_bare_rent(amount: Amount, flat: str, locale: Locale) -> bool:
    if amount.value < _LEAST_BARE_RENT or flat[: amount.start].endswith((":", "/", "-", "+")):
        return False
    is_per_area, period, end = _rate_after(flat, amount.end, locale.words)
    # In "1985 Monthly rent" and "120 weekly views", the period goes with the next word.
    has_ended = not flat[end:].lstrip(" .")[:1].isalpha() or end - amount.end <= len(" pppcm")
    return (
        period in ("week", "month") and not is_per_area and has_ended and "\n" not in flat[amount.end : end]
    )


def find_prices_or_number(text: str, locale: Locale) -> list[Price]:
    """Find the prices in a text that is known to hold one, so that a number on its own will do."""
    flat, words = flatten(text), locale.words
    amounts = find_amounts(text, flat, locale)
    if money := [amount for amount in amounts if amount.is_money]:
        return _describe(money, flat, locale)
    if len(rents := [amount for amount in amounts if _is_bare_rent(amount, flat, locale)]) == 1:
        return _describe(rents, flat, locale)
    prices = _describe(amounts, flat, locale)
    if len(prices) == 1 or (prices and prices[0].role == "per_area"):
        start, end = prices[0].span
        before, after = flat[:start].strip(" :"), flat[end:].strip(" .*+")
        is_introduced = not before or words.price_roles.find(before)
        if is_introduced and (not after or words.price_roles.at(after, 0) or words.bills.find(after)):
            return prices[:1]
    return []


def read_price(text: str, locale: Locale) -> Price | None:
    """The asking price: never a price per m², a deposit, a charge, an old price or a mortgage estimate."""
    prices = [price for price in find_prices_or_number(text, locale) if price.amount > 0]
    return next((price for role in _PRICE_ITSELF for price in prices if price.role == role), None)


def is_on_request(text: str, locale: Locale) -> bool:
    return bool(locale.words.on_request.find(text))


def stated_period(text: str, locale: Locale) -> Period | None:
    """The period that a phrase such as `Rent per month` names. `Added this week` names none."""
    return _period_in(flatten(text), locale.words)


def _describe(amounts: list[Amount], flat: str, locale: Locale) -> list[Price]:
    words, prices, free_from = locale.words, [], 0
    labels_follow = _labels_follow(amounts, flat, words)
    for amount in amounts:
        label = _CLAUSE_END.split(flat[max(free_from, amount.start - _LABEL_REACH) : amount.start])[-1]
        is_per_area, period, end = _rate_after(flat, amount.end, words)
        is_per_area = is_per_area or _is_called_per_area(flat, end, words)
        role = _role_in(label, words)
        if (behind := _role_after(flat, end, words, labels_follow)) and role in (None, "asking", "total"):
            role, free_from = behind.meaning, behind.end
        else:
            free_from = end
        if role is None and label.rpartition("\n")[2] in _CHANGES:
            role = "other"
        if is_per_area or _after_per(label, words.units, words):
            role = "per_area"
        period = period or _period_in(label.rstrip().rpartition("\n")[2], words)
        span = (amount.start, end)
        prices.append(
            Price(
                amount.value, amount.currency, period, cast(PriceRole, role or "asking"), span, amount.upper
            )
        )
    return prices


def _rate_after(flat: str, end: int, words: Vocabulary) -> tuple[bool, Period | None, int]:
    """Reads `/m²`, `per month` or both, and says where they end."""
    is_per_area, period = False, None
    for _ in range(2):
        position = skip(flat, end, " \t\n(")
        per = words.per.at(flat, position)
        after = skip(flat, per.end, " \t\n.") if per else position
        if not is_per_area and (hit := words.units.at(flat, after)) and (per or flat[end - 1] in "€$£"):
            is_per_area = True
        elif hit := words.periods.at(flat, position) or words.periods.at(flat, after):
            if not per and _starts_next_label(flat, hit, words):
                break
            period = period or hit.meaning
        elif per and (hit := words.time_units.at(flat, after)):
            period = period or hit.meaning
        else:
            break
        end = hit.end
    return is_per_area, cast("Period | None", period), end


def _is_called_per_area(flat: str, end: int, words: Vocabulary) -> bool:
    """Whether the words after a sum make it a price per area.

    True for `12,90 € Miete pro m²`, but not for `900 € Preis pro m²: 12 €`.
    """
    name = words.price_roles.at(flat, skip(flat, end, " \t\n("))
    if name is None or name.meaning not in _PRICE_ITSELF:
        return False
    is_per_area, _, end = _rate_after(flat, name.end, words)
    own = _OWN_VALUE.match(flat, end, end + 16)
    figure = own and NUMBER.search(flat, end)
    return is_per_area and not (figure and not _is_a_size(flat, figure.end(), words))


def _is_a_size(flat: str, end: int, words: Vocabulary) -> bool:
    return any(terms.at(flat, skip(flat, end)) for terms in (words.units, words.counts))


def _starts_next_label(flat: str, period: Hit, words: Vocabulary) -> bool:
    """Whether a period belongs to the next label, as `Monthly` does in `£300,000 Monthly payment £1,400`."""
    whole = words.price_roles.at(flat, period.start)
    if whole and whole.end > period.end:
        return True
    role = words.price_roles.at(flat, skip(flat, period.end))
    is_adjective = period.end - period.start > len("pppcm")
    return bool(role and is_adjective and role.meaning != "deposit" and _has_value(flat, role))


def _role_in(label: str, words: Vocabulary) -> str | None:
    """The role that a label gives the sum after it.

    The nearest label decides, but `price` does not undo the word before it: `previous sale price`.
    """
    hits = list(words.price_roles.scan(label))
    if not hits or len(label[hits[-1].end :].split()) > 4:
        return None
    last = hits[-1]
    if last.meaning == "discount":  # "Off street parking £900" and "Reduced £900" give the price
        return "discount" if label[last.end :].strip() in (":", "of", "von", "van", "de") else None
    if len(hits) > 1 and last.meaning == "asking" and label[hits[-2].end : last.start] in ("", " "):
        return hits[-2].meaning
    return last.meaning


def _labels_follow(amounts: list[Amount], flat: str, words: Vocabulary) -> bool:
    """Whether every sum stands before its label, as in `1.100 € Warmmiete 900 € Kaltmiete`."""
    if len(amounts) < 2 or ":" in flat or words.price_roles.find(flat[: amounts[0].start]):
        return False
    return all(words.price_roles.at(flat, skip(flat, amount.end)) for amount in amounts)


def _role_after(flat: str, end: int, words: Vocabulary, labels_follow: bool) -> Hit | None:
    """A label behind its sum, as in `£500 deposit`, unless it introduces a sum of its own."""
    hit = words.price_roles.at(flat, skip(flat, end, " \t("))
    if hit is None or labels_follow:
        return hit
    if hit.meaning in ("old", "other") or _has_value(flat, hit):
        return None
    rest = flat[hit.end : hit.end + 24].partition("\n")[0].strip()
    if hit.meaning == "discount":  # "$500 off the first month", but not "£900 off-street parking"
        return None if words.streets.at(rest.lstrip("- "), 0) else hit
    return hit if not rest or not rest[0].isalpha() else None  # not "£900 service charge included"


def _has_value(flat: str, label: Hit) -> bool:
    return bool(_OWN_VALUE.match(flat, label.end, label.end + 16))


def _period_in(flat: str, words: Vocabulary) -> Period | None:
    hit = _after_per(flat, words.time_units, words) or next(words.periods.scan(flat), None)
    return cast(Period, hit.meaning) if hit else None


def _after_per(flat: str, terms: Terms, words: Vocabulary) -> Hit | None:
    return next((hit for per in words.per.scan(flat) if (hit := terms.at(flat, skip(flat, per.end)))), None)


def likely_transaction(
    price: Decimal, currency: str | None, *, yearly_rents: bool
) -> tuple[Transaction | None, float]:
    """Rent or sale by the size of a price, with a certainty from 0 to 1.

    Between a dear rent and a cheap plot it cannot tell.
    """
    if currency not in _RATES:
        return None, 0
    euros = float(price) / _RATES[currency]
    if euros < 8000:
        return "rent", 1 if 50 < euros < 3000 and not yearly_rents else 0.3
    if euros > (300_000 if yearly_rents else 30_000):
        return "sale", 1 if euros > 80_000 and not yearly_rents else 0.3
    return None, 0
