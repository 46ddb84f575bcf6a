"""The teachers `committee` and `head:MODEL`: models that are weighted by how they do on held-out examples."""
