"""The supervised model of fastText."""
