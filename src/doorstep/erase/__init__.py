"""Erase a person or an advert: `find` is the preview, and `apply` does it."""
