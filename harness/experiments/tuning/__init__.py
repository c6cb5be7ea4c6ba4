"""Tuning with Optuna, on validation alone."""
