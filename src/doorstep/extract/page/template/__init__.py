"""Reading a page by what is known of its portal."""
