"""One fetched or saved page, read into listings. `reader` is the way in."""
