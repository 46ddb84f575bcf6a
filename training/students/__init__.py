"""Measuring and using a trained classifier."""
