"""Finding and masking secrets in text. Pure: known values go in, and text comes out."""
