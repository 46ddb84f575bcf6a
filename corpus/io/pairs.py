from sentsift.corpus.pairs import Pairs, read_pairs  # BRIDGE

__all__ = ["Pairs", "read_pairs"]  # BRIDGE
