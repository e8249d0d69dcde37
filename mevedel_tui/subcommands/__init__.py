"""The subcommands of `mevedel`, which run without a conversation."""
