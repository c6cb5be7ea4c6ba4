"""Plan, execute, record and reopen a run, and mirror it to MLflow."""
