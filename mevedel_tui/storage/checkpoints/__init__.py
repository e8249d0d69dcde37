"""A way back for every change to the workspace. `core.Checkpoints` is the interface."""
