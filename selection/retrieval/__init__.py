"""From a request to rows that pass its filters, in the right share for each label. Start at `retrieval.py`."""
