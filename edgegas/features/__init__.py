"""Windows of samples to feature vectors, on the C kernel."""
