"""What `./run` imports, and the programs that make generated files."""
