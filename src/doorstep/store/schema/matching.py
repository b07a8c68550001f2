"""Judgements, and the keys through which candidates are found."""
