"""One session, as every front uses it: typed requests go in, and typed events come out."""
