"""Take back an import or a reparse, by the journal that it kept."""
