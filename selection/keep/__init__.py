"""Keep rules: which of the candidates that a teacher has labelled stay in a selection."""
