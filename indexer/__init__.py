"""The bank on disk: its format, its building, and its search.

Each sub-package imports only from those below it:

- `maintain`: removing rows, reindexing, verifying and repairing
- `build`: from input files to a bank
- `search`: a query's nearest rows, scanned on the CPU, on GPUs or on a Dask cluster
- `storage`: the manifest, the shards, and rows by id
- `index`: from vectors to codes, and the kinds of index that hold them

The modules beside them lie below all five. Only `options` looks upward, for the names in `index.kinds`.
"""
