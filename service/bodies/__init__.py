"""Reading the bodies of requests, and writing those of answers."""
