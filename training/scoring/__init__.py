"""Ranking choices with a masked language model and no new head (Tamborrino et al. 2020, arXiv 2004.14074)."""
