"""Styled lines, and Markdown, code, tables and diffs drawn as such lines."""
