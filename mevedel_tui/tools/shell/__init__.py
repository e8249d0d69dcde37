"""Running commands: their processes, their output, and the sandbox around them."""
