"""One module a family. Each turns its addresses into sources, and reads nothing while it does."""
