"""Rolls, tables of signals and filings, from bytes to values. Pure: no network, database or clock."""
