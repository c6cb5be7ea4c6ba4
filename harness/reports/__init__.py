"""Leaderboards, comparisons, paper tables and plots, all made from run records."""
