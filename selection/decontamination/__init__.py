"""Taking the records that give a test set away out of any files, with no bank. `run.py` is the way in."""
