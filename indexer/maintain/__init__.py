"""The commands that check or change a finished bank: `verify`, `remove` and `reindex`."""
