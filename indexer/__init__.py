"""The bank on disk: its format, its building, and a store that scans and fetches."""
