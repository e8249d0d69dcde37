"""The resource browser without its looks. It reads only through the resolver."""
