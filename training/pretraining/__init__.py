"""Continued pretraining of a language model (Gururangan et al. 2020, arXiv 2004.10964)."""
