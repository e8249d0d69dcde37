"""What people set up for Claude Code, Codex, opencode, Cursor and Copilot, as our own values.

Only this package knows their files and formats. A restriction that has no exact counterpart
becomes a stricter one, and whatever is changed or left out comes back as a note for the user.
"""
