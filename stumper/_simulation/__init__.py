"""Simulated annotators, who work over the same HTTP routes as a browser."""
