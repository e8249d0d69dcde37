"""A terminal client for coding with an LLM, where you know and decide what the model sees."""

__version__ = "0.1.0"
