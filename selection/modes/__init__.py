"""The modes, which decide what to search for."""
