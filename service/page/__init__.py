"""What the service does for the dashboard alone: the reading and writing of files that a browser cannot do."""
