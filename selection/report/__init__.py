"""What a selection is like, beside a random one. Start at `make.py`; `model.py` says what a report holds."""
