"""Pages of the web: downloading one, turning it into text, and the WebFetch tool."""
