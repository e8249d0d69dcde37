"""A scripted model server and a terminal driver, for tests, benchmarks and scripts."""
