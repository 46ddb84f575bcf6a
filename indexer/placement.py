from sentsift.indexer.search.placement import Placement as Placement  # BRIDGE
