"""What is kept on disk: session logs, checkpoints, references, drafts and the journal."""
