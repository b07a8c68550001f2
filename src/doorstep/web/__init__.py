"""The dashboard and the REST API. Both are thin, and call the same functions."""
