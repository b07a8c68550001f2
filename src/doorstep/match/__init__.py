"""Which adverts are the same home."""
