"""Many runs at once: suites, tuning and clusters."""
