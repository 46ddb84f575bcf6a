"""Export jobs: storing, scheduling and running them."""
