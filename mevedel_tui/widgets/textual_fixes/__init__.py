"""Every work-around for Textual 8.2, with its reason. Nothing else uses its private names."""
