"""Using a selection: teachers, students, self-training and comparison."""
