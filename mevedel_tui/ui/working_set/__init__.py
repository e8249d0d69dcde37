"""The live view of all that the model holds: whole, as a dialog, or beside the transcript."""
