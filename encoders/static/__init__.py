"""Encoders that average a table of vectors."""
