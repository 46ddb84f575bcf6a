"""Making a token table from a transformer."""
