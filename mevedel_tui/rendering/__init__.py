"""Entries and Markdown as styled lines, for any front that draws them."""
