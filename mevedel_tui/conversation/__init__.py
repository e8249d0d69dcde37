"""The turn loop, and the one path that builds a request."""
