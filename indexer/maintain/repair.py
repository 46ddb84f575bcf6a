from sentsift.indexer.maintain.verify import verify as verify  # BRIDGE
