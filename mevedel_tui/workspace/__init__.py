"""Settings and stores: what lives on disk or behind a configured server."""
