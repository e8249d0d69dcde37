"""The draft editor that both fronts feed and draw. It has no interface of its own."""
