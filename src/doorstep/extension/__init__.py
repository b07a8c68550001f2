"""The browser extension's side of the server: the pages that people open, and what is known of them."""
