"""The HTTP routes. Each one parses, calls and answers.

A route's name is its operation id in the OpenAPI description, and its docstring is the text there.
"""
