"""The one permission decision, with its rules and grants."""
