"""The client side of MCP. `connection`, `stdio` and `http` import the slow SDK, so load late."""
