"""Text in and out: readers, sentence splitting, normalising and writers."""
