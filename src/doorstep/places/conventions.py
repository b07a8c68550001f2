"""How a language writes numbers, prices, months and countries, from the Unicode locale data."""

from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import babel


class Conventions(NamedTuple):
    decimal_mark: str
    currency_leads: bool  # `€ 950` rather than `950 €`
    months: dict[str, int]  # in full and abbreviated
    territories: dict[str, str]  # the name of each country and region, by its code


@lru_cache(maxsize=128)
def conventions(language: str, country: str | None = None) -> Conventions:
    """Read a language's conventions from Babel."""
    from babel.localedata import clear_caches

    locale = babel_locale(language, country)
    named = (widths[width] for widths in locale.months.values() for width in ("abbreviated", "wide"))
    found = Conventions(
        str(locale.number_symbols["latn"]["decimal"]),
        locale.currency_formats["standard"].pattern.startswith("¤"),
        {name: number for names in named for number, name in names.items()},
        dict(locale.territories),
    )
    clear_caches()  # Babel would keep about a megabyte for each language
    return found


def babel_locale(language: str, country: str | None = None) -> "babel.Locale":
    """Babel's locale for a language and country, else for the language, else English."""
    import babel  # too slow to load for `--help`

    for territory in (country, None):
        try:
            return babel.Locale(language, territory)
        except (babel.UnknownLocaleError, ValueError):
            continue
    return babel.Locale("en")
