"""The version of the package."""

VERSION = "0.2.0"

TRAINING_VERSION = "0.1.0"
"""The oldest release whose unfinished training, comparison or scoring this one resumes. Their keys include it.

Raise it to `VERSION` when such work would give other results or no longer loads. Do not raise it otherwise, since a
folder that holds a model or checkpoints under another key is refused.
"""
