"""Saved rules over parcels, their signals and their listings."""
