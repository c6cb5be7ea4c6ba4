"""Other people's code, in processes and environments of its own."""
