"""The work that routes ask for. Each function blocks, so a route runs it on a thread."""
