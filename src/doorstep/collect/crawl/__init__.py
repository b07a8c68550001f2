"""Reading portals: feeds, the pages behind their cards, sitemaps and health checks."""
