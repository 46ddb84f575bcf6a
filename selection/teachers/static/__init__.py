"""The student `static`, which looks its tokens up in a table: `spec.py` chooses between its two forms."""
