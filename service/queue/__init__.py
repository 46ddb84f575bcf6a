"""Sharing the processor and the memory among requests."""
