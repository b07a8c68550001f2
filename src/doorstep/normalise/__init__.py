"""Text to values, with one data file of vocabulary per language."""
