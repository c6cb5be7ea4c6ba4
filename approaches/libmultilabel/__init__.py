"""The linear and the neural methods of LibMultiLabel."""
