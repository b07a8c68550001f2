"""Simulated portals, with a made-up market."""
