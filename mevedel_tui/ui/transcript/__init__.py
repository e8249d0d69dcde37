"""The conversation on screen. It is data, and only the lines in view are laid out."""
