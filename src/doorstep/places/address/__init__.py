"""Street addresses: one vocabulary (`words`), `postcodes`, the `parser`, and the `doors` of US records."""
