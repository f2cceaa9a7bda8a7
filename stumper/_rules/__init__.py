"""The protocols' rules as pure functions, one to a file."""
