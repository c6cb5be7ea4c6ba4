"""The probabilistic label tree of napkinXC."""
