"""The names of what lies in a bank's folder. docs/format.md describes each."""

MANIFEST = "manifest.json"
ENCODER = "encoder"
SHARDS = "shards"
WORK = ".work"
"""The scratch space of an unfinished command."""
