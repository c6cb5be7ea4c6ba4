"""One module for each format that a table is written in."""
