"""Models that run with onnxruntime and tokenizers alone: writing them, and running them."""
