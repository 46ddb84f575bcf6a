"""From vectors to codes, and the kinds of index that hold them. Start at `protocol.py`."""
