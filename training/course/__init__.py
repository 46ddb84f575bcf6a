"""`sentsift train`: from a few labels, or their names, to a model that ships. Start at `course.py`."""
