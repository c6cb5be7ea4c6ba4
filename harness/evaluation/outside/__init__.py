"""Predictions of other systems: their formats, and what they can be evaluated on."""
