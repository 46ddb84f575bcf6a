"""The HTTP service. `server.py` starts it.

A request passes through `middleware/`, takes a place in the `queue/`, and reaches one of the `routes/`. The route has
`bodies/` read it, calls `operations/` or `exports/` to do the work, and has `bodies/` write the answer.
"""
