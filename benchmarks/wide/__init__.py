"""Timings of the real program on large inputs. docs/performance.md explains the method."""
