"""What the two screens show and how they answer keys. No toolkit; a folder for each feature."""
