"""The dialogs of both fronts. Each takes keys and gives lines, and knows no toolkit."""
