from sentsift.indexer.placement import Placement as Placement  # BRIDGE
