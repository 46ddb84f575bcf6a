"""Reading and writing files.

`read.py` is the way in. A source's bytes are decompressed (`streams.py`), its format is chosen (`recognise.py`), and
that format's module (`formats/`) gives the records in batches, which all have one shape (`columns.py`).
"""
