"""The front for editors, which speak the Agent Client Protocol. Only it loads that SDK."""
