"""The modes, which decide what to search a bank for. Start at `table.py` and `base.py`."""
