"""The manager's client."""
