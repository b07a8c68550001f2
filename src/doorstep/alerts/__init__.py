"""Saved searches, and the deliveries that they owe."""
