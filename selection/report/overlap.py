from sentsift.selection.overlap import MAX_CORPORA, SAMPLE_ROWS, TITLE, Overlap, overlap  # BRIDGE

__all__ = ["MAX_CORPORA", "SAMPLE_ROWS", "TITLE", "Overlap", "overlap"]  # BRIDGE
