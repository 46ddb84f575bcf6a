"""The Python client of the service, and what travels between the two."""
