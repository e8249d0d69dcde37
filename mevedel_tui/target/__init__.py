"""The one way from a session to its workspace: coarse operations on serialisable values."""
