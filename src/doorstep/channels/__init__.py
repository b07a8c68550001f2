"""Senders: one message to one destination."""
