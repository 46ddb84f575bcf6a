"""The bank on disk: its manifest, its shards, and its rows by id. Start at `store.py`."""
