"""Skills and agent roles, which users define in Markdown files."""
