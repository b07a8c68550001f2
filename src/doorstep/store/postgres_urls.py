"""PostgreSQL URLs, as hosts hand them out."""

from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from doorstep.model import UsageError

# Meant for Prisma, or for the host's own statistics. libpq would refuse them.
_FOR_OTHERS = ("pgbouncer", "connection_limit", "pool_timeout", "statement_cache_size", "supa", "workaround")

# A server that vanishes is noticed within a minute, where the system alone takes hours.
_DEFAULTS = {
    "connect_timeout": "10",
    "keepalives_idle": "30",
    "keepalives_interval": "10",
    "keepalives_count": "3",
    "tcp_user_timeout": "60000",
}


def read_postgres_url(url: str) -> URL:
    """With only the options that libpq knows."""
    from psycopg.pq import Conninfo

    try:
        parsed = make_url(url.strip())
    except (ArgumentError, ValueError):
        parsed = None
    if parsed is None or parsed.get_backend_name() not in ("postgres", "postgresql"):
        raise UsageError("The database URL must look like postgresql://user:password@host/database.")
    if "@" in (parsed.host or ""):
        raise UsageError("The database URL has an @ in its password. Write that one as %40.")
    options = {name: value for name, value in parsed.query.items() if name not in _FOR_OTHERS}
    if options.get("ssl") in ("true", "require"):
        options.setdefault("sslmode", "require")
        del options["ssl"]
    if options.get("schema") == "public":
        del options["schema"]
    if unknown := options.keys() - {option.keyword.decode() for option in Conninfo.get_defaults()}:
        raise UsageError(f"The database URL has an option that PostgreSQL doesn't know: '{min(unknown)}'.")
    return parsed.set(drivername="postgresql+psycopg", query=options)


def default_options(url: URL) -> dict[str, str]:
    return {name: value for name, value in _DEFAULTS.items() if name not in url.query}
