"""A model's audit of a video benchmark, which needs no server and no people."""
