"""The wire: one module for each dialect, and the transport that they share."""
