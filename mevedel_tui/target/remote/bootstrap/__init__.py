"""Putting a worker on a machine that has nothing of ours, through one `sh` there."""
