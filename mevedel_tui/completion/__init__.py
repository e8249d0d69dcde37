"""Completion sources and the file index, shared by every front."""
