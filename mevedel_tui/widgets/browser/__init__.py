"""The resource browser: one widget, on which only the visible lines are drawn."""
