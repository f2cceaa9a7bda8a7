"""What `stumper bench` runs inside Django."""
