"""Scanning codes on GPUs."""
