"""A page's kind, its cards, its notices and its next page."""
