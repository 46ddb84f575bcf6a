"""What a selection is like, beside a random one."""
