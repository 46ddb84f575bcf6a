"""Text to vectors, and the making of encoders."""
