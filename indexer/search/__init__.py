"""Finding a query's nearest rows. Start at `search.py`; `protocol.py` says where the codes can be scanned."""
