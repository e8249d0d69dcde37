"""The inline front: the conversation in the terminal's own scrollback, on prompt_toolkit."""
