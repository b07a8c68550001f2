"""The document: what is visible, its lines and its links."""
