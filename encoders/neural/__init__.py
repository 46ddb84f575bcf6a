"""Running transformers."""
