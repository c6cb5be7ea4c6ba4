"""The types that every other package shares: documents, labels, scores, configs and errors."""
