"""Data that a page carries for machines: JSON-LD, microdata and the state of its JavaScript app."""
