"""Changing and repairing a bank that exists."""
