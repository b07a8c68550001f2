"""Stored data as files."""
