"""Filters, and finding the properties and listings that pass them."""
