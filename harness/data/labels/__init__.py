"""Labels: how cells and columns give them, their names and hierarchy, and the task."""
