"""From an approach's output to metrics: protocols, thresholds, stored scores and significance."""
