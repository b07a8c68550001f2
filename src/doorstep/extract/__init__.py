"""Bytes to records. Pure: no network, database or clock."""
