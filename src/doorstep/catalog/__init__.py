"""Listings, properties and their events."""
