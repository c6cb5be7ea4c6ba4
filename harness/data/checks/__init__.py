"""Find data on which a run would mislead."""
