"""Which documents go where: split rules, splits by date, and the common samples."""
