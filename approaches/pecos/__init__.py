"""XR-Linear and XR-Transformer, from Amazon's PECOS."""
