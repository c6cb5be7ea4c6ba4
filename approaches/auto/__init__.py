"""Train the approaches that suit the corpus within a time limit, and keep the best blend."""

from approaches.auto.approach import Auto

__all__ = ["Auto"]
