"""Finding every row of a kind, from a person's answers to a few. `labelling.py` is the way in."""
