"""One module for each kind of input file. `base.py` says what a format does, and `table.py` lists them."""
