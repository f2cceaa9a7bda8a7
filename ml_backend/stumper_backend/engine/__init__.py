"""Loads models and runs their questions. It needs only torch and transformers."""
