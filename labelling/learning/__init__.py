"""From the answers so far to the next questions, the estimates and the rows that are found."""
