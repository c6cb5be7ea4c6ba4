"""Tables as data: which runs share one, and the typed cells of their rows."""
