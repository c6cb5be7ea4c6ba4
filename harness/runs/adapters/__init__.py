"""Make approaches of code that knows nothing of the harness: scripts and estimators."""
