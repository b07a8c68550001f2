"""A feed that is a sitemap: its new and changed pages are fetched one by one."""
