"""The model file: what it holds, how it is loaded, and inference."""
