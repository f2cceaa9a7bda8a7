"""The Flask ML backend. It keeps no study state. All of it is private."""
