"""Working on many texts at once."""
