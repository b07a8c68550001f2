"""Messy addresses to a hierarchy of canonical places. Pure."""
