"""The slash commands. `table.py` lists them all."""
