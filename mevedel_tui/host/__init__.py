"""The machine that the code runs on: processes, git, folders, decoding and atomic writes."""
