"""From search hits to filtered rows, in the right share for each label."""
