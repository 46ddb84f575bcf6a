"""From examples to exactly N rows."""
