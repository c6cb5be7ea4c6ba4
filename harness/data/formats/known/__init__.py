"""The built-in formats, each in the entry-point group `harness.formats`."""
