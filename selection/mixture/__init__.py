"""Selections that have a budget of tokens, caps for sources and documents, or a share of random rows."""
