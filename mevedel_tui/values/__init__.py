"""Plain data and pure functions on it. Nothing here does I/O."""
