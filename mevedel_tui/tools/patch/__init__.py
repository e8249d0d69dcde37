"""ApplyPatch and its undoing: parse, match, plan, and write all or nothing."""
