"""The model families. They need only torch and transformers."""
