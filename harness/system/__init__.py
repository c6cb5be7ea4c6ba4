"""Files, folders, downloads, progress, hardware and processes."""
