"""Training an encoder on paraphrases."""
