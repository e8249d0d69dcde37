"""The network, by host: what WebFetch and confined commands may reach, and how they get there."""
