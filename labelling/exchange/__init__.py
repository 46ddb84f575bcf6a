"""Batches on their way to a person, and the answers on their way back."""
