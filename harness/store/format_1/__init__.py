"""The migrations from format 1 to format 2. They change nothing on disk."""
