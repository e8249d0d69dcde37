"""Vi's modes over the draft's editor, for both screens. Loaded only when the settings ask."""
