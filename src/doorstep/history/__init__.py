"""Listings, the properties that they advertise, and their events."""
