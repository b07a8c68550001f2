"""Files into the catalog: read, staged on disk, then stored in batches."""
