"""The leaderboard as one web page."""
