"""From input files to a bank."""
