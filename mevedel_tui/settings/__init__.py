"""What the user configures: `config.toml`, its schema, trust, and remembered choices."""
