"""What the model calls."""
