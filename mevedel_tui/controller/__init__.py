"""What every front shares: commands, the draft editor, the queue and approvals."""
