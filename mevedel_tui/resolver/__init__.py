"""The closed resolver. Every read of a path or an address is prepared, then executed."""
