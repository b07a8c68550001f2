"""Whether a sum is the size of a rent or of a purchase."""

from decimal import Decimal

from doorstep.model import Transaction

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
    0.03: "CLF",
}
_RATES = {code: rate for rate, codes in _PER_EURO.items() for code in codes.split()}


def likely_transaction(
    price: Decimal, currency: str | None, *, yearly_rents: bool
) -> tuple[Transaction | None, float]:
    """With how sure that is, from 0 to 1. Between a dear rent and a cheap plot it cannot tell."""
    if currency not in _RATES:
        return None, 0
    euros = float(price) / _RATES[currency]
    if euros < 8000:
        return "rent", 1 if 50 < euros < 3000 and not yearly_rents else 0.3
    if euros > (300_000 if yearly_rents else 30_000):
        return "sale", 1 if euros > 80_000 and not yearly_rents else 0.3
    return None, 0
