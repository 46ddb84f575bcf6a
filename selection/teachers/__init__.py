"""The models that label rows, and the rules for which labelled rows stay."""
