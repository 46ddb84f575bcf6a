"""The HTTP routes, and reading and writing their bodies."""
