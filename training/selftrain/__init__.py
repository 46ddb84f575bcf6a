"""Training a student on rows that a teacher labelled."""
