"""The views that take the whole screen to be read: `/diff`, `/agents`, the preview and others."""
